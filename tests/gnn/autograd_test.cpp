#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/core/memory.h>
#include <gnn/nn/parameter.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Backward);

TEST_P(Backward, AddsUpPathsAndPasses) {
  const Tensor x = floats({1, 2}).requires_grad_();
  const Tensor square = x * x;
  sum(square + square * x).backward();
  EXPECT_TRUE(has_values(x.grad(), {5, 16}));
  sum(x).backward();
  EXPECT_TRUE(has_values(x.grad(), {6, 17}));
  EXPECT_EQ(x.grad().dtype(), dtype());
}

TEST_P(Backward, CrossesDevicesAndTypes) {
  const Tensor x = tensor({1.0, 2.0}).requires_grad_();
  sum(x.to(device()).to(dtype()) * 3).backward();
  EXPECT_TRUE(has_same_bits(x.grad(), tensor({3.0, 3.0})));
  EXPECT_EQ(x.grad().device(), Device::cpu());
}

TEST_P(Backward, GivesEachLeafItsOwnGradient) {
  const Tensor a = floats({1}).requires_grad_();
  const Tensor b = floats({1}).requires_grad_();
  (a + b).backward();
  a.grad().fill_(5);
  EXPECT_TRUE(has_values(b.grad(), {1}));
}

TEST(Autograd, RefusesATensorChangedAfterItWasSaved) {
  const Tensor x = tensor({1.0, 2.0}).requires_grad_();
  const Tensor factor = tensor({3.0, 4.0});
  const Tensor loss = sum(x * factor);
  factor[0].fill_(0);
  EXPECT_REFUSED(loss.backward(), "changed in place");
}

TEST(Autograd, NamesMisuse) {
  Tensor x = tensor({1.0, 2.0}).requires_grad_();
  EXPECT_REFUSED((x * 2).backward(), "not one number");
  EXPECT_REFUSED(sum(x.detach()).backward(), "has no gradient");
  EXPECT_REFUSED(x.fill_(0), "NoGradGuard");
  EXPECT_REFUSED(tensor({1, 2}).requires_grad_(), "int64");
  const Tensor loss = sum(x * x);
  loss.backward({}, true);
  loss.backward();
  EXPECT_REFUSED(loss.backward(), "retain_graph");
  EXPECT_TRUE(has_values(x.grad(), {4, 8}));
}

TEST(Autograd, RecordsNothingUnderANoGradGuard) {
  const Tensor x = tensor({1.0}).requires_grad_();
  {
    const NoGradGuard no_grad;
    EXPECT_FALSE((x * 2).requires_grad());
  }
  EXPECT_TRUE((x * 2).requires_grad());
}

TEST(Autograd, WalksAndFreesALongChainWithoutRecursion) {
  const Tensor x = tensor({0.0}).requires_grad_();
  Tensor y = x;
  for (int i = 0; i < 100000; ++i) y = y + 1;
  y.backward({}, true);
  EXPECT_TRUE(has_values(x.grad(), {1}));
}

TEST(Autograd, FreesSavedTensorsAsItGoes) {
  const Tensor x = zeros({1000}).requires_grad_();
  const int64_t before = memory_stats().allocated_bytes;
  const Tensor loss = sum(exp(exp(exp(x))));
  EXPECT_EQ(memory_stats().allocated_bytes - before, 3 * 4000 + 4);
  loss.backward();
  EXPECT_EQ(memory_stats().allocated_bytes - before, 4000 + 4);
}

TEST(Autograd, GradLeavesLeavesAloneAndReachesInnerTensors) {
  const Tensor x = tensor({3.0}).requires_grad_();
  const Tensor unused = tensor({1.0, 1.0}).requires_grad_();
  const Tensor inner = x * x;
  const Tensors found = grad({inner * inner}, {inner, x, unused});
  EXPECT_TRUE(has_values(found[0], {18}));
  EXPECT_TRUE(has_values(found[1], {108}));
  EXPECT_TRUE(has_values(found[2], {0, 0}));
  EXPECT_FALSE(x.grad().defined());
}

TEST(Autograd, FiresAHookOnceWithTheWholeGradient) {
  const Parameter weight(tensor({2.0}));
  std::vector<float> seen;
  weight.on_grad_ready([&] { seen.push_back(weight.grad().item()); });
  weight.to(DType::Float16);
  (weight * weight + weight).backward();
  EXPECT_EQ(seen, std::vector<float>{5});
}

TEST(Autograd, TakesAUsersOwnGradient) {
  const auto straight_through = [](const Tensor& x) {
    return record("step", (x > 0).to(x.dtype()), {{x, [](const Tensor& grad) { return grad; }}});
  };
  const Tensor x = tensor({-1.0, 2.0}).requires_grad_();
  EXPECT_TRUE(has_values(straight_through(x), {0, 1}));
  EXPECT_TRUE(has_values(grad(sum(straight_through(x) * 3), x), {3, 3}));
  const Tensor wrong = record("wrong", x * 1, {{x, [](const Tensor&) { return ones({3}); }}});
  EXPECT_REFUSED(sum(wrong).backward(), "wrong", "[3]", "[2]");
}

}  // namespace
}  // namespace gnn::test
