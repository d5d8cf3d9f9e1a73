// Attention by cosine similarity on Cora, as in PyG's agnn.py.

#include <gnn/gnn.h>

#include <cstdio>

struct Net : gnn::Module {
  gnn::Linear& lin1 = add<gnn::Linear>("lin1", 1433, 16);
  gnn::AGNNConv& prop1 = add<gnn::AGNNConv>("prop1", {.requires_grad = false});
  gnn::AGNNConv& prop2 = add<gnn::AGNNConv>("prop2");
  gnn::Linear& lin2 = add<gnn::Linear>("lin2", 16, 7);

  gnn::Tensor forward(const gnn::Data& data) const {
    auto h = gnn::relu(lin1(gnn::dropout(data.x, 0.5, training())));
    h = prop2(prop1(h, data.edge_index), data.edge_index);
    return lin2(gnn::dropout(h, 0.5, training()));
  }
};

int main(int argc, char** argv) try {
  gnn::manual_seed(argc > 1 ? std::stoi(argv[1]) : 0);
  const auto data = gnn::normalize_features(gnn::load_planetoid("Cora")).to(gnn::default_device());
  Net model;
  model.to(gnn::default_device());
  gnn::Trainer trainer(model, gnn::Adam({.lr = 0.01, .weight_decay = 5e-4}));

  double best = 0, test = 0;
  for (int epoch = 0; epoch < 200; ++epoch) {
    trainer.step([&] {
      return gnn::cross_entropy(model.forward(data)[data.train_mask], data.y[data.train_mask]);
    });
    const auto out = trainer.evaluate([&] { return model.forward(data); });
    const auto on = [&](const auto& mask) { return gnn::accuracy(out[mask], data.y[mask]); };
    if (on(data.val_mask) <= best) continue;
    best = on(data.val_mask);
    test = on(data.test_mask);
  }
  std::printf("test accuracy %.4f\n", test);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
