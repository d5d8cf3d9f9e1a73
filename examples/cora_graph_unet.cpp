// Node classification: a Graph U-Net on Cora.
//
//     cora_graph_unet [SEED]

#include <gnn/gnn.h>

#include <cstdio>

int main(int argc, char** argv) try {
  gnn::manual_seed(argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 0);
  const auto data = gnn::to_sparse_features(gnn::load_planetoid("Cora")).to(gnn::default_device());
  gnn::GraphUNet model(data.num_features(), 32, data.num_classes(), 3,
                       {.pool_ratios = {2000, 0.5}});
  model.to(data.x.device());
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.01, .weight_decay = 0.001}));

  double best = 0, test = 0;
  for (int epoch = 1; epoch <= 50; ++epoch) {
    trainer.step([&] {
      const auto kept = gnn::dropout_edge(data.edge_index, 0.2, {.force_undirected = true});
      const auto out = model(gnn::dropout(data.x, 0.92), kept.edge_index);
      return gnn::cross_entropy(out[data.train_mask], data.y[data.train_mask]);
    });
    if (epoch % 5 != 0) continue;
    const auto out = trainer.evaluate([&] { return model(data.x, data.edge_index); });
    if (const double val = gnn::accuracy(out[data.val_mask], data.y[data.val_mask]); val > best) {
      best = val;
      test = gnn::accuracy(out[data.test_mask], data.y[data.test_mask]);
    }
  }
  std::printf("test accuracy %.4f\n", test);
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
