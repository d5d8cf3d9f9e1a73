#include <gnn/backprop/grad.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Reductions);

// Folds the dimensions whose bits are set in `mask`, and keeps them with size 1.
Array folded(const Array& x, int mask, double start, double (*join)(double, double)) {
  Shape shape = x.shape;
  for (size_t d = 0; d < shape.size(); ++d) shape[d] = (mask >> d & 1) != 0 ? 1 : shape[d];
  Array out(shape);
  std::ranges::fill(out.values, start);
  for (int64_t i = 0; i < x.size(); ++i) {
    int64_t target = 0;
    for (int64_t d = std::ssize(shape) - 1, rest = i, stride = 1; d >= 0; stride *= shape[d--]) {
      target += rest % x.shape[d] % shape[d] * stride;
      rest /= x.shape[d];
    }
    out[target] = join(out[target], x[i]);
  }
  return out;
}

double plus(double a, double b) { return a + b; }

TEST_P(Reductions, CoverEverySetOfDimensions) {
  Cases cases;
  const Dims sets[] = {0, 1, {0, 1}, -1, {2, 0}, {1, 2}, {}};
  for (int mask = 1; mask < 8; ++mask) {
    const Dims& dims = sets[mask - 1];
    for (const Shape& shape : {Shape{3, 4, 5}, Shape{2, 1, 37}, Shape{1, 1, 1}}) {
      const Tensor x = make(cases.distinct(shape));
      EXPECT_TRUE(agrees([&](auto& in) { return sum(in[0], dims, true); },
                         [&](auto& in) { return folded(in[0], mask, 0, plus); }, {x}));
      EXPECT_TRUE(agrees([&](auto& in) { return amax(in[0], dims, true); },
                         [&](auto& in) { return folded(in[0], mask, -9, std::fmax); }, {x}));
      EXPECT_TRUE(is_close(amin(x, dims, true), folded(Array(x), mask, 9, std::fmin)));
    }
  }
}

TEST_P(Reductions, CoverLongAndWideArrays) {
  Cases cases;
  for (const Shape& shape : {Shape{5000, 3}, Shape{3, 2500}, Shape{300, 40}}) {
    const Tensor x = random(shape, cases);
    for (const int dim : {0, 1}) {
      EXPECT_TRUE(is_close(sum(x, dim, true), folded(Array(x), 1 << dim, 0, plus)));
      const Threads one(1);
      const Tensor serial = sum(x, dim);
      const Threads three(3);
      EXPECT_TRUE(has_same_bits(sum(x, dim), serial));
    }
  }
}

TEST_P(Reductions, AccumulateInFp32) {
  EXPECT_TRUE(has_values(sum(ones({4096}, dtype(), device())), {4096}));
  EXPECT_TRUE(has_values(mean(ones({70000}, dtype(), device())), {1}));
  const Tensor x = floats({1, 2, 3, 6}).reshape({2, 2}).requires_grad_();
  EXPECT_TRUE(has_values(mean(x, 0), {2, 4}));
  EXPECT_TRUE(has_values(grad(mean(x), x), {0.25, 0.25, 0.25, 0.25}));
}

TEST_P(Reductions, HandleTiesNanAndEmptiness) {
  const Tensor x = floats({3, 1, 3}).requires_grad_();
  EXPECT_TRUE(has_values(grad(amax(x), x), {0.5, 0, 0.5}));
  const Tensor rows = floats({3, 1, 3, 0, NAN, 9}).reshape({2, 3});
  EXPECT_TRUE(has_values(amax(rows, 1), {3, NAN}));
  EXPECT_TRUE(has_values(argmax(rows, 1), {0, 1}));
  EXPECT_TRUE(has_values(argmin(rows, 0), {1, 1, 0}));
  const Tensor none = zeros({0, 2}, dtype(), device());
  EXPECT_TRUE(has_values(sum(none, 0), {0, 0}));
  EXPECT_TRUE(has_values(mean(none), {NAN}));
  EXPECT_EQ(amax(none, 1).shape(), Shape{0});
  EXPECT_REFUSED(amax(none, 0), "amax", "[0, 2]");
  EXPECT_REFUSED(sum(rows, {1, -1}), "twice");
  EXPECT_EQ(sum(indices({int64_t{1} << 60, 1})).item<int64_t>(), (int64_t{1} << 60) + 1);
}

}  // namespace
}  // namespace gnn::test
