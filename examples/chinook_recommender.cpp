// Recommends tracks for playlists, from the CSV tables of the Chinook database. Each row of each
// table has an embedding, and two GraphSAGE layers pass messages along all keys.
//
//   chinook_recommender FOLDER [SEED]

#include <gnn/gnn.h>

#include <cstdio>
#include <cstdlib>

constexpr int64_t kWidth = 32;

struct Encoder : gnn::Module {
  explicit Encoder(const gnn::HeteroData& graph)
      : conv1(adopt("conv1", gnn::to_hetero(make_conv, graph.metadata()))),
        conv2(adopt("conv2", gnn::to_hetero(make_conv, graph.metadata()))) {
    for (const auto& [type, count] : graph.num_nodes_dict()) {
      tables[type] = &add<gnn::Embedding>(type, count, kWidth);
    }
  }

  gnn::TensorDict forward(const gnn::HeteroData& graph) const {
    gnn::TensorDict x;
    for (const auto& [type, table] : tables) x[type] = table->weight;
    const gnn::EdgeIndexDict edges = graph.edge_index_dict();
    x = conv1(x, edges);
    for (auto& [type, rows] : x) rows = gnn::relu(rows);
    return conv2(x, edges);
  }

  static gnn::GraphLayer make_conv() { return std::make_shared<gnn::SAGEConv>(kWidth, kWidth); }

  gnn::HeteroConv &conv1, &conv2;
  std::map<std::string, const gnn::Embedding*> tables;
};

int main(int argc, char** argv) try {
  if (argc < 2) throw gnn::Error("usage: chinook_recommender FOLDER [SEED]");
  if (argc > 2) gnn::manual_seed(std::strtoull(argv[2], nullptr, 10));
  const auto device = gnn::default_device();
  const gnn::RelatedTables tables = gnn::read_related_tables(argv[1]);
  std::fputs(gnn::to_string(tables).c_str(), stdout);
  const gnn::EdgeType has = tables.relation("PlaylistTrack").type;
  const gnn::HeteroData graph = gnn::to_undirected(tables.graph()).to(device);

  // Each held-out link is set against a track that its own playlist lacks. Against random pairs,
  // the size of the playlist alone would score well.
  const auto split = gnn::random_link_split(graph, has,
                                            {.num_val = 0.1,
                                             .num_test = 0.1,
                                             .add_negative_train_samples = false,
                                             .same_source = true,
                                             .disjoint_train_ratio = 0.3});
  const gnn::Tensor links = split.train[has].edge_label_index;
  // Validation passes its messages along all training links.
  const gnn::EdgeIndex train_links = split.val[has].edge_index;

  Encoder model(graph);
  model.to(device);
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.01}));
  const auto auc = [&](const gnn::HeteroData& part) {
    auto z = trainer.evaluate([&] { return model.forward(part); });
    return gnn::roc_auc(gnn::pair_dot(z[has.source], z[has.target], part[has].edge_label_index),
                        part[has].edge_label);
  };
  for (int step = 1; step <= 100; ++step) {
    const gnn::Tensor loss = trainer.step([&] {
      auto z = model.forward(split.train);
      // Uniform pairs: what a long playlist lacks in training is mostly its own held-out tracks.
      const auto negatives = gnn::negative_sampling(
          train_links, {.num_neg_samples = links.size(1), .bipartite = true});
      return gnn::link_loss(gnn::pair_dot(z[has.source], z[has.target], links),
                            gnn::pair_dot(z[has.source], z[has.target], negatives));
    });
    if (step % 20 == 0)
      std::printf("step %3d  loss %.4f  validation ROC-AUC %.4f\n", step, loss.item(),
                  auc(split.val));
  }
  std::printf("test ROC-AUC %.4f\n", auc(split.test));

  auto z = trainer.evaluate([&] { return model.forward(graph); });
  const gnn::TopLinks top = gnn::top_k_links(gnn::dot_product_scorer(z[has.source], z[has.target]),
                                             5, {.exclude = graph[has].edge_index});
  for (int64_t playlist = 0; playlist < top.targets.size(0); ++playlist) {
    std::printf("new tracks for playlist %s:",
                tables.table(has.source).rows.id_of(playlist).c_str());
    for (const int64_t track : top.targets[playlist].to_vector<int64_t>()) {
      if (track >= 0) std::printf(" %s", tables.table(has.target).rows.id_of(track).c_str());
    }
    std::printf("\n");
  }
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
