// Kipf and Welling's GCN on Cora, with the training loop written by hand.

#include <gnn/gnn.h>

#include <cstdio>

struct GCN : gnn::Module {
  gnn::GCNConv& conv1 = add<gnn::GCNConv>("conv1", 1433, 16);
  gnn::GCNConv& conv2 = add<gnn::GCNConv>("conv2", 16, 7);

  gnn::Tensor forward(const gnn::Data& data) const {
    auto x = gnn::dropout(data.x, 0.5, training());
    auto h = gnn::relu(conv1(x, data.edge_index));
    return conv2(gnn::dropout(h, 0.5, training()), data.edge_index);
  }
};

int main() try {
  const auto device = gnn::default_device();
  const auto cora = gnn::normalize_features(gnn::load_planetoid("Cora"));
  const auto data = gnn::to_sparse_features(cora).to(device);

  GCN model;
  model.to(device);
  gnn::Adam optimizer(model.parameters(), {.lr = 0.01, .weight_decay = 5e-4});

  for (int epoch = 1; epoch <= 200; ++epoch) {
    optimizer.zero_grad();
    auto loss = gnn::cross_entropy(model.forward(data)[data.train_mask], data.y[data.train_mask]);
    loss.backward();
    optimizer.step();
    if (epoch % 20 == 0) std::printf("epoch %3d  loss %.4f\n", epoch, loss.item());
  }

  model.eval();
  const auto out = model.forward(data);
  std::printf("test accuracy %.4f\n", gnn::accuracy(out[data.test_mask], data.y[data.test_mask]));
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
