#include <fmt/core.h>
#include <gnn/gnn.h>

#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(SlowAmpLevels);

struct Net : Module {
  GCNConv& conv1 = add<GCNConv>("conv1", 3703, 32);
  GCNConv& conv2 = add<GCNConv>("conv2", 32, 6);

  Tensor forward(const Data& data) const {
    return log_softmax(conv2(relu(conv1(data.x, data.edge_index)), data.edge_index));
  }
};

double mean_accuracy(const Data& data, const Precision& precision) {
  constexpr int kSeeds = 3;
  double total = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    manual_seed(seed);
    Net net;
    net.to(data.y.device());
    Trainer trainer(net, Adam({.lr = 0.001, .weight_decay = 5e-4}), {.precision = precision});
    StaticStep step(trainer, [&] {
      return nll_loss(net.forward(data)[data.train_mask], data.y[data.train_mask]);
    });
    std::vector<float> losses(500);
    for (float& loss : losses) loss = step().item();
    EXPECT_TRUE(std::ranges::all_of(losses, [](float loss) { return std::isfinite(loss); }));
    EXPECT_LT(losses.back(), losses.front() / 4);
    const Tensor out = trainer.evaluate([&] { return net.forward(data); });
    total += accuracy(out[data.test_mask], data.y[data.test_mask]);
  }
  return total / kSeeds;
}

TEST_P(SlowAmpLevels, TrainCiteSeerAlike) {
  GNN_SKIP_WITHOUT_PLANETOID();
  const Data data = to_sparse_features(load_planetoid("CiteSeer")).to(device());
  const double full = mean_accuracy(data, Precision::fp32());
  EXPECT_GE(full, 0.66);
  std::printf("O0: %.4f\n", full);
  for (const DType half : {DType::Float16, DType::BFloat16}) {
    for (const AmpLevel level : {AmpLevel::O1, AmpLevel::O2, AmpLevel::O3}) {
      const double mixed = mean_accuracy(data, Precision::mixed(half, level));
      fmt::print("O{} in {}: {:.4f}\n", static_cast<int>(level), to_string(half), mixed);
      if (level != AmpLevel::O3) {
        EXPECT_NEAR(mixed, full, 0.01);
      }
    }
  }
}

}  // namespace
}  // namespace gnn::test
