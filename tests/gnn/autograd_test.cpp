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

/// The sine, the cosine and the sign, with gradients that are written in the results.
Tensors sine_and_cosine(const Tensor& x, int& calls) {
  const auto gradient = [&calls](const Tensors& grads, const Tensors& results) {
    ++calls;
    Tensor total = zeros_like(results[0]);
    if (grads[0].defined()) total += grads[0] * results[1];
    if (grads[1].defined()) total -= grads[1] * results[0];
    return Tensors{total};
  };
  return record_outputs("sincos", {sin(x), cos(x), x > 0}, {{x}, gradient});
}

GNN_SUITE_ON_ALL_TARGETS(SeveralOutputs);

TEST_P(SeveralOutputs, HaveFirstAndSecondDerivatives) {
  Cases cases;
  int calls = 0;
  for (const bool uses_both : {true, false}) {
    const Op op = [&](const Tensors& in) {
      const Tensors out = sine_and_cosine(in[0], calls);
      return uses_both ? out[0] * out[1] : out[1];
    };
    const Reference reference = [&](Arrays in) {
      for (double& x : in[0].values) x = std::cos(x) * (uses_both ? std::sin(x) : 1);
      return in[0];
    };
    EXPECT_TRUE(agrees(op, reference, {random({5}, cases)}, {.roundings = 2}));
  }
}

TEST_P(SeveralOutputs, ShareOneBackwardCall) {
  int calls = 0;
  const Tensor x = floats({0, 0}).requires_grad_();
  const Tensors out = sine_and_cosine(x, calls);
  EXPECT_FALSE(out[2].requires_grad());
  const Tensor loss = sum(2 * out[0] + out[1] + out[0]);
  EXPECT_TRUE(has_values(grad(loss, out[0], {.retain_graph = true}), {3, 3}));
  EXPECT_EQ(calls, 0);
  loss.backward();
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(has_values(x.grad(), {3, 3}));
  EXPECT_REFUSED(sum(out[1]).backward(), "sincos", "retain_graph");

  const auto too_few = [](const Tensors&) { return Tensors(); };
  EXPECT_REFUSED(sum(record_outputs("mine", {x, x}, {{x}, too_few})[0]).backward(), "mine",
                 "0 gradients for 1 inputs");
}

}  // namespace
}  // namespace gnn::test
