#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/layers/conv/interaction_network.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/mlp.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/products.h>
#include <gnn/train/adam.h>
#include <gnn/train/static_forward.h>
#include <gnn/train/static_step.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(StaticForwards);

TEST_P(StaticForwards, FollowChangedInputsAndWeightsWithoutCallingAgain) {
  Cases cases;
  Linear layer(3, 2, {.bias = false});
  layer.to(device());
  layer.to(dtype());
  Tensor x = random({5, 3}, cases);
  int calls = 0;
  StaticForward infer(layer, [&] { return ++calls, layer(x); });
  Tensors results;
  Arrays expected;
  for (int call = 0; call < 6; ++call) {
    x.copy_(random({5, 3}, cases));
    if (call % 2 == 1) layer.weight.assign(random({2, 3}, cases));
    results.push_back(infer());
    expected.push_back(product(Array(x), transposed(Array(layer.weight.data()))));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(is_close(results[i], expected[i])) << i;
    EXPECT_FALSE(results[i].requires_grad());
  }
  EXPECT_EQ(infer.is_captured(), device().is_cuda());
  EXPECT_EQ(calls, device().is_cuda() ? 2 : 6);
}

TEST_P(StaticForwards, GiveTheBitsOfEagerCallsThroughEveryChange) {
  Cases cases;
  InteractionNetwork model(mlp({8, 4, 4}, {.norm = {}}), mlp({8, 4, 4}, {.dropout = 0.5}));
  model.to(device());
  model.to(dtype());
  const EdgeIndex edges(indices(cases.skewed_indices(200, 9)).reshape({2, 100}), 9);
  Tensor x = random({9, 4}, cases) / 64, rows = indices({0, 3, 8});
  const auto forward = [&] { return model.forward(x, edges)[rows]; };
  Trainer trainer(model, Adam({.lr = 0.1}));
  StaticStep train(trainer, [&] { return mean(forward()); });
  StaticForward infer(model, forward);
  std::optional<AutocastGuard> autocast;
  const std::function<void()> changes[] = {
      [&] {
        x.copy_(random({9, 4}, cases) / 64);
      },
      [&] { train(), train(), train(); },
      [&] { model.node_nn.train(); },
      [&] { rows[0].fill_(5); },
      [&] { empty_cache(device()); },
      [&] {
        model.to(Device::cpu());
        model.parameters().back().assign(random(model.parameters().back().shape(), cases));
        model.to(device());
      },
      [&] { autocast.emplace(DType::BFloat16); },
      [&] { autocast.reset(); }};
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes);
    infer(), infer();
    EXPECT_EQ(infer.is_captured(), device().is_cuda());
    change();
    const Tensor result = infer();
    model.eval();
    const NoGradGuard no_grad;
    EXPECT_TRUE(has_same_bits(result, forward()));
  }
}

TEST_P(StaticForwards, FollowALoadedSparseMatrix) {
  struct Diffusion : Module {
    Diffusion(const Tensor& columns, const Tensor& values)
        : matrix(add_buffer("matrix", SparseMatrix({tensor({0, 1}), columns, 2, 2}, values))) {}
    SparseMatrix& matrix;
  };
  Diffusion model(tensor({0, 1}), tensor({1.0, 1.0}));
  model.to(device());
  const Tensor x = tensor({{1.0}, {10.0}}).to(device()).to(dtype());
  StaticForward infer(model, [&] { return matmul(model.matrix, x); });
  const auto after_loading = [&](const Diffusion& saved) {
    infer(), infer();
    EXPECT_EQ(infer.is_captured(), device().is_cuda());
    model.load_state_dict(saved.state_dict());
    return infer();
  };
  EXPECT_TRUE(has_values(after_loading({tensor({0, 1}), tensor({2.0, 3.0})}), {2, 30}));
  EXPECT_TRUE(has_values(after_loading({tensor({1, 0}), tensor({2.0, 3.0})}), {20, 3}));
}

TEST_P(StaticForwards, RunEagerlyAndSayWhyOnceIfTheGraphIsNewEachTime) {
  Module model;
  Tensor ends = indices({0, 1, 1, 0}).reshape({2, 2});
  const Tensor x = floats({3, 5});
  StaticForward infer(model, [&] { return x[EdgeIndex(ends, 2).source()]; });
  ::testing::internal::CaptureStderr();
  for (int call = 0; call < 4; ++call) {
    ends[0][0].fill_(call % 2);
    EXPECT_TRUE(has_values(infer(), {call % 2 == 0 ? 3.0 : 5.0, 5}));
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            device().is_cuda() ? "gnn: this forward pass runs without a CUDA graph (capture: "
                                 "preparing a new graph, index or mask cannot be part of a CUDA "
                                 "graph)\n"
                               : "");
  ends[0][0].fill_(2);
  EXPECT_REFUSED(infer(), "edge 0 is (2, 1)");
  EXPECT_REFUSED(StaticForward(model, [] { return Tensor(); })(), "undefined");
}

TEST_P(StaticForwards, KeepStateShowInAProfileAndLeaveNoMemory) {
  const int64_t before = memory_stats(device()).allocated_bytes;
  {
    Module model;
    Tensor state = floats({0});
    StaticForward advance(model, [&] {
      state.copy_(state + 1);
      return state;
    });
    const Tensors results = {advance(), advance(), advance()};
    const ProfileGuard profile;
    EXPECT_TRUE(has_values(advance(), {4}));
    EXPECT_GE(profile.rows().size(), 2);
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(has_values(results[i], {i + 1.0}));
  }
  EXPECT_EQ(memory_stats(device()).allocated_bytes, before);
}

}  // namespace
}  // namespace gnn::test
