// Link prediction on a graph with no features. Each node has a row in a row-sparse table, a graph
// layer mixes in its neighbours' rows, and a pair's score is the dot product of its two ends.
// A step reads and updates only the rows that its batch of links needs.

#include <gnn/gnn.h>

#include <cstdio>

constexpr int64_t kNodes = 5000;
constexpr int64_t kWidth = 32;

struct Encoder : gnn::Module {
  gnn::Embedding& nodes =
      add<gnn::Embedding>("nodes", kNodes, kWidth, {.storage = gnn::StorageKind::RowSparse});
  gnn::SAGEConv& conv = add<gnn::SAGEConv>("conv", kWidth, kWidth);

  gnn::Tensor forward(const gnn::Tensor& ids, const gnn::EdgeIndex& edges) const {
    return conv(nodes(ids), edges);
  }
};

int main() try {
  const auto device = gnn::default_device();
  const gnn::Data citations = gnn::citation_graph(
      {.nodes = kNodes, .pairs = 40'000, .features = 50, .classes = 25, .homophily = 0.9});
  const gnn::Data graph{.edge_index = citations.edge_index.to(device)};

  // The held-out links pass no messages, in either direction. The loader draws the negatives.
  const auto split = gnn::random_link_split(
      graph, {.num_val = 0.05, .num_test = 0.1, .add_negative_train_samples = false});
  gnn::LinkNeighborLoader loader(split.train, {.num_neighbors = {20},
                                               .edge_label_index = split.train.edge_label_index,
                                               .neg_sampling_ratio = 1,
                                               .batch_size = 1024,
                                               .shuffle = true});

  Encoder model;
  model.to(device);
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.02, .weight_decay = 1e-4}));
  const auto batches = [&](const gnn::TakeStep& step) {
    for (const gnn::SampledBatch& batch : loader) {
      step([&] {
        const auto z = model.forward(batch.n_id, batch.edge_index);
        return gnn::binary_cross_entropy_with_logits(gnn::pair_dot(z, z, batch.edge_label_index),
                                                     batch.edge_label);
      });
    }
  };
  const auto encode = [&](const gnn::LinkData& part) {
    return model.forward(gnn::arange(kNodes, device), part.edge_index);
  };
  const auto auc = [&](const gnn::LinkData& part) {
    const auto z = encode(part);
    return gnn::roc_auc(gnn::pair_dot(z, z, part.edge_label_index), part.edge_label);
  };
  const auto validate = [&] { return gnn::Metrics{{"auc", auc(split.val)}}; };
  const auto print = [](const gnn::History& history) {
    const gnn::EpochRecord& last = history.epochs.back();
    std::printf("epoch %2d  loss %.4f  validation ROC-AUC %.4f\n", last.epoch, last.loss,
                last.metrics.at("auc"));
  };
  const gnn::History history = trainer.fit({.epochs = 20,
                                            .batches = batches,
                                            .validate = validate,
                                            .monitor = gnn::Monitor{"auc", gnn::Goal::Maximize},
                                            .patience = 3,
                                            .callbacks = {print}});
  std::printf("with the weights of epoch %d, test ROC-AUC %.4f\n", history.best_epoch,
              trainer.evaluate([&] { return auc(split.test); }));

  const auto z = trainer.evaluate([&] { return encode(split.test); });
  const gnn::TopLinks top = gnn::top_k_links(
      gnn::dot_product_scorer(z, z), 5,
      {.exclude = graph.edge_index, .exclude_self = true, .sources = gnn::tensor({0})});
  std::printf("the likeliest new links of node 0:");
  for (const int64_t node : top.targets.to_vector<int64_t>()) {
    std::printf(" %s", std::to_string(node).c_str());
  }
  std::printf("\n");
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
