// Link prediction on a graph with no features. Each node has a row in a row-sparse table, a graph
// layer mixes in its neighbours' rows, and a pair's score is the dot product of its two ends.
// A step reads and updates only the rows that its pairs need.

#include <gnn/gnn.h>

#include <cstdio>

constexpr int64_t kNodes = 5000;
constexpr int64_t kWidth = 32;
constexpr int64_t kBatch = 1024;

struct LinkPredictor : gnn::Module {
  gnn::Embedding& nodes =
      add<gnn::Embedding>("nodes", kNodes, kWidth, {.storage = gnn::StorageKind::RowSparse});
  gnn::SAGEConv& conv = add<gnn::SAGEConv>("conv", -1, kWidth);

  // A logit for each row of `pairs` [n, 2].
  gnn::Tensor forward(const gnn::EdgeIndex& graph, const gnn::Tensor& pairs) const {
    const auto near = gnn::k_hop_subgraph(pairs.reshape({-1}), 1, graph,
                                          {.relabel_nodes = true, .directed = true});
    const auto z = conv(nodes(near.subset), near.edge_index);
    const auto ends = gnn::unbind(z[near.mapping].reshape({-1, 2, kWidth}), 1);
    return gnn::sum(ends[0] * ends[1], 1);
  }
};

gnn::Tensor random_integers(const gnn::Shape& shape, int64_t bound, gnn::Device device) {
  return gnn::floor(gnn::rand(shape, device) * bound).to(gnn::DType::Int64);
}

// Real edges, then as many random pairs, of which nearly none is an edge.
struct Examples {
  explicit Examples(const gnn::Tensor& edges)
      : pairs(gnn::cat({edges, random_integers(edges.shape(), kNodes, edges.device())})),
        labels(gnn::arange(pairs.size(0), edges.device()) < edges.size(0)) {}

  gnn::Tensor pairs, labels;
};

int main() try {
  const auto device = gnn::default_device();
  const auto edges =
      gnn::citation_graph(
          {.nodes = kNodes, .pairs = 40'000, .features = 50, .classes = 25, .homophily = 0.9})
          .edge_index.to(device);

  // Each link once. The held-out ones pass no messages, in either direction.
  const auto links = edges.to_tensor().t()[edges.source() < edges.target()];
  const auto lot = gnn::rand({links.size(0)}, device);
  const Examples test(links[lot < 0.1]);
  const Examples validation(links[(lot >= 0.1) & (lot < 0.15)]);
  const auto train = links[lot >= 0.15];
  const auto graph = gnn::to_undirected(gnn::EdgeIndex(train.t(), kNodes)).edge_index;

  LinkPredictor model;
  model.to(device);
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.02, .weight_decay = 1e-4}));
  const auto auc = [&](const Examples& examples) {
    return gnn::roc_auc(model.forward(graph, examples.pairs), examples.labels);
  };
  const auto batches = [&](const gnn::TakeStep& step) {
    for (int64_t seen = 0; seen < train.size(0); seen += kBatch) {
      const Examples batch(train[random_integers({kBatch}, train.size(0), device)]);
      step([&] {
        return gnn::binary_cross_entropy_with_logits(model.forward(graph, batch.pairs),
                                                     batch.labels);
      });
    }
  };
  const auto print = [](const gnn::History& history) {
    const gnn::EpochRecord& last = history.epochs.back();
    std::printf("epoch %2d  loss %.4f  validation ROC-AUC %.4f\n", last.epoch, last.loss,
                last.metrics.at("auc"));
  };
  const gnn::History history = trainer.fit({.epochs = 20,
                                            .batches = batches,
                                            .validate =
                                                [&] {
                                                  return gnn::Metrics{{"auc", auc(validation)}};
                                                },
                                            .monitor = gnn::Monitor{"auc", gnn::Goal::Maximize},
                                            .patience = 3,
                                            .callbacks = {print}});
  std::printf("with the weights of epoch %d, test ROC-AUC %.4f\n", history.best_epoch,
              trainer.evaluate([&] { return auc(test); }));
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
