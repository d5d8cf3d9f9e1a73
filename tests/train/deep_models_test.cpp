#include <fmt/core.h>
#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(SlowDeepModels);
GNN_SUITE_ON_ALL_DEVICES(Forces);
GNN_SUITE_ON_ALL_DEVICES(ReadyMadeModels);

struct Residual : Module {
  static constexpr int64_t kWidth = 16;

  Residual() {
    for (int i = 0; i < 16; ++i) {
      blocks.push_back(&add<Sequential>(
          fmt::format("blocks.{}", i),
          {std::make_shared<GraphConv>(kWidth, kWidth),
           std::make_shared<LayerNorm>(kWidth, LayerNormOptions{.mode = LayerNormMode::Node}),
           "relu"}));
    }
  }

  Tensor forward(const Data& data) const {
    Tensor h = encoder(data.x);
    for (const Sequential* block : blocks) h += block->forward(h, data.edge_index);
    return head(h);
  }

  Linear& encoder = add<Linear>("encoder", 8, kWidth);
  Linear& head = add<Linear>("head", kWidth, 2);
  std::vector<const Sequential*> blocks;
};

// The first loss, and the mean of the last ten.
std::pair<double, double> residual_losses(Device device, const Precision& precision) {
  manual_seed(0);
  Data data = power_law_graph({.nodes = 1500, .pairs = 9000, .skew = 4, .features = 8})
                  .to(device)
                  .to(accumulator_of(precision.input_type()));
  EXPECT_GT(amax(degree(data.edge_index.target())).item(), 500);
  const Tensor labels = (sum(Tensor(data.x).slice(1, 0, 2), 1) > 0).to(DType::Int64);
  Residual model;
  model.to(device);
  Trainer trainer(model, Adam({.lr = 0.003}), {.precision = precision});
  Tensors losses(100);
  for (Tensor& loss : losses) {
    loss = trainer.step([&] { return cross_entropy(model.forward(data), labels); });
  }
  return {losses[0].item(), mean(stack(losses).slice(0, 90, 100)).item()};
}

TEST_P(SlowDeepModels, TrainAtO2AsAtO0OnHubs) {
  const auto [first, last] = residual_losses(device(), Precision::fp32());
  EXPECT_LT(last, first / 3);
  if (dtype() == DType::Float32) return;
  const Precision precision = parse_precision(precision_name(dtype()));
  EXPECT_LT(residual_losses(device(), precision).second, last + 0.03);
}

TEST_P(Forces, TrainThroughAFusedLayer) {
  manual_seed(0);
  const Tensor pos = randn({10, 2}, device()).requires_grad_();
  const EdgeIndex edges = knn_graph(pos, 3);
  const auto forces_of = [&](const Tensor& energy) {
    return -grad(sum(energy), pos, {.create_graph = true});
  };
  const Tensor springs = forces_of(MessagePassing().propagate(edges, [&](const Edges& e) {
                           return square(e.source(pos) - e.target(pos)) / 4;
                         })).detach();

  MLP network({4, 16, 1}, {.act = "silu", .norm = {}});
  network.to(device());
  const auto energy = [&] {
    return MessagePassing().propagate(edges, [&](const Edges& e) {
      return network(concat({e.target(pos), e.source(pos)}));
    });
  };
  EXPECT_TRUE(explain(energy).starts_with("fused"));
  Trainer trainer(network, Adam({.lr = 0.05}));
  Tensors losses(40);
  for (Tensor& loss : losses) {
    loss = trainer.step([&] { return mse_loss(forces_of(energy()), springs); });
  }
  EXPECT_LT(losses.back().item(), losses.front().item() / 10);

  EXPECT_REFUSED(trainer.evaluate([&] { return forces_of(energy()); }),
                 "const gnn::GradModeGuard recording(true);");
  const Tensor evaluated = trainer.evaluate([&] {
    const GradModeGuard recording(true);
    return forces_of(energy());
  });
  EXPECT_TRUE(has_same_bits(evaluated, forces_of(energy())));
}

TEST_P(ReadyMadeModels, ReplayWithTheBitsOfEagerSteps) {
  for (const char* name : {"GCN", "GraphSAGE", "GIN", "GAT", "EdgeCNN"}) {
    const auto train = [&](bool replays) {
      manual_seed(0);
      const Data data = power_law_graph({.nodes = 20, .pairs = 40, .features = 3}).to(device());
      const auto model = make_model(fmt::format(
          R"({{"model": "{}", "in_channels": 3, "hidden_channels": 4, "num_layers": 2,
               "norm": "batch_norm", "dropout": 0.2, "jk": "max"}})",
          name));
      model->to(device());
      Trainer trainer(*model, Adam({.lr = 0.01}));
      const auto loss = [&] {
        return cross_entropy(model->forward(data.x, data.edge_index), data.y);
      };
      StaticStep step(trainer, loss);
      for (int i = 0; i < 4; ++i) replays ? step() : trainer.step(loss);
      EXPECT_EQ(step.is_captured(), replays && device().is_cuda()) << name;
      return trainer.evaluate([&] { return model->forward(data.x, data.edge_index); });
    };
    EXPECT_TRUE(has_same_bits(train(true), train(false))) << name;
  }
}

}  // namespace
}  // namespace gnn::test
