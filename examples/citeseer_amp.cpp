// One network on CiteSeer at each level of mixed precision. Its code has no cast.

#include <gnn/gnn.h>

#include <cstdio>

struct Net : gnn::Module {
  gnn::GCNConv& conv1 = add<gnn::GCNConv>("conv1", 3703, 32);
  gnn::GCNConv& conv2 = add<gnn::GCNConv>("conv2", 32, 6);

  gnn::Tensor forward(const gnn::Data& data) const {
    auto h = gnn::relu(conv1(data.x, data.edge_index));
    return gnn::log_softmax(conv2(h, data.edge_index));
  }
};

int main() try {
  const auto device = gnn::default_device();
  const auto data = gnn::to_sparse_features(gnn::load_planetoid("CiteSeer")).to(device);

  for (const char* level : {"O0", "O1", "O2", "O3"}) {
    gnn::manual_seed(0);
    Net net;
    net.to(device);
    gnn::Trainer trainer(net, gnn::Adam({.lr = 0.001, .weight_decay = 5e-4}),
                         {.precision = gnn::Precision::fp16(gnn::parse_amp_level(level))});
    gnn::StaticStep step(trainer, [&] {
      return gnn::nll_loss(net.forward(data)[data.train_mask], data.y[data.train_mask]);
    });

    gnn::Tensor loss;
    for (int epoch = 0; epoch < 500; ++epoch) loss = step();

    const auto out = trainer.evaluate([&] { return net.forward(data); });
    std::printf("%s  loss %.4f  test accuracy %.4f\n", level, loss.item(),
                gnn::accuracy(out[data.test_mask], data.y[data.test_mask]));
  }
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
