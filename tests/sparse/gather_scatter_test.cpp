#include <gnn/backprop/grad.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Gather);
GNN_SUITE_ON_ALL_TARGETS(Scatter);

Array gathered(const Array& x, const Indices& index) {
  Shape shape = x.shape;
  shape[0] = std::ssize(index);
  Array out(shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = x(index[i / x.width()], i % x.width());
  return out;
}

TEST_P(Gather, AgreesOverRandomShapes) {
  Cases cases;
  for (const Shape& shape : {Shape{9}, Shape{9, 3}, Shape{9, 2, 4}, Shape{9, 34}, Shape{9, 0}}) {
    for (const int64_t count : {0, 1, 70}) {
      const Indices index = cases.skewed_indices(count, 9);
      EXPECT_TRUE(agrees([&](auto& in) { return gather(in[0], indices(index)); },
                         [&](auto& in) { return gathered(in[0], index); }, {random(shape, cases)}));
    }
  }
}

TEST_P(Gather, TakesMasksAnyElementsAndAnyDimension) {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}).reshape({3, 2}).requires_grad_();
  const Tensor mask = tensor({true, false, true}).to(device());
  EXPECT_TRUE(has_values(x[mask], {1, 2, 5, 6}));
  EXPECT_TRUE(has_values(grad(sum(x[mask]), x), {1, 1, 0, 0, 1, 1}));
  EXPECT_TRUE(has_values(index_select(x, -1, indices({1}).to(DType::Int32)), {2, 4, 6}));
  EXPECT_TRUE(has_values(indices({7, 8, 9})[mask], {7, 9}));
  EXPECT_TRUE(has_values(mask[indices({1, 2})], {0, 1}));
  EXPECT_EQ(x[mask & ~mask].shape(), (Shape{0, 2}));
}

TEST_P(Gather, SeesAnIndexOrMaskThatChanged) {
  const Tensor x = floats({1, 2, 3});
  const Tensor index = indices({0});
  const Tensor mask = tensor({true, false, false}).to(device());
  EXPECT_TRUE(has_values(x[index] + x[mask], {2}));
  index[0].fill_(2);
  mask[1].fill_(1);
  EXPECT_TRUE(has_values(x[index], {3}));
  EXPECT_TRUE(has_values(x[mask], {1, 2}));
}

TEST(GatherOnTheHost, SeesWritesThroughAPointer) {
  const Tensor x = tensor({1.0, 2.0});
  Tensor index = tensor({0});
  auto* pointer = index.mutable_data<int64_t>();
  EXPECT_TRUE(has_values(x[index], {1}));
  *pointer = 1;
  EXPECT_TRUE(has_values(x[index], {2}));
  *pointer = 2;
  EXPECT_REFUSED(x[index], "index 2");
}

TEST_P(Gather, SumsItsGradientInFp32) {
  const Tensor x = floats({1}).requires_grad_();
  EXPECT_TRUE(has_values(grad(sum(x[zeros({4096}, DType::Int64, device())]), x), {4096}));
}

TEST_P(Gather, NamesBadIndices) {
  const Tensor x = floats({1, 2});
  EXPECT_REFUSED(x[floats({0})], "gather", std::string(to_string(dtype())));
  EXPECT_REFUSED(x[indices({0, 2})], "index 2 at position 1", "[0, 2)");
  EXPECT_REFUSED(x[indices({-1})], "index -1");
  EXPECT_REFUSED(x[tensor({true}).to(device())], "mask", "[1]", "[2]");
}

TEST_P(Scatter, AccumulatesInFp32) {
  const auto into_one = [](int64_t count, Reduce reduce) {
    return scatter(ones({count}, dtype(), device()), zeros({count}, DType::Int64, device()),
                   {.reduce = reduce});
  };
  EXPECT_TRUE(has_values(into_one(4096, Reduce::Sum), {4096}));
  EXPECT_TRUE(has_values(into_one(70000, Reduce::Mean), {1}));
}

TEST_P(Scatter, GivesTheSameBitsAtAnyThreadCount) {
  const double large = dtype() == DType::Float16 ? 6e4 : 1e8;
  Array values({30000});
  for (int64_t i = 0; i < values.size(); ++i) values[i] = i % 3 == 1 ? 1 : (1 - i % 3) * large;
  for (const Indices& index : {Indices(30000), Cases().skewed_indices(30000, 500)}) {
    const Threads one(1);
    const Tensor serial = scatter(make(values), indices(index));
    for (const int count : {1, 2, 5}) {
      const Threads threads(count);
      EXPECT_TRUE(has_same_bits(scatter(make(values), indices(index)), serial));
    }
  }
}

TEST_P(Scatter, HasASecondDerivative) {
  const Tensor x = floats({1, 2}).requires_grad_();
  const Tensor total = scatter(x, indices({0, 0}));
  const Tensor derivative = grad(total * total, x, {.create_graph = true});
  for (const int i : {0, 1}) {
    EXPECT_TRUE(has_values(grad(derivative[i], x, {.retain_graph = true}), {2, 2}));
  }
}

TEST_P(Scatter, TakesASizeAndADimension) {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}).reshape({2, 3});
  EXPECT_TRUE(has_values(scatter(x, indices({2, 0, 2}), {.dim = 1}), {2, 0, 4, 5, 0, 10}));
  EXPECT_TRUE(has_values(scatter(x, indices({0, 0}), {.dim_size = 2, .reduce = Reduce::Mean}),
                         {2.5, 3.5, 4.5, 0, 0, 0}));
  EXPECT_REFUSED(scatter(x, indices({0, 2}), {.dim_size = 2}), "scatter", "index 2");
  EXPECT_REFUSED(scatter(x, indices({0})), "scatter", "[1]", "[2, 3]");
  EXPECT_REFUSED(scatter(x, floats({0, 1})), "scatter", std::string(to_string(dtype())));
  EXPECT_REFUSED(scatter(x, indices({0, int64_t{1} << 40})), "scatter", "2^31");
}

// Needs 9 GB in a half type and 18 GB in fp32, on the device under test.
GNN_SUITE_ON_ALL_TARGETS(SlowLargeFeatures);

TEST_P(SlowLargeFeatures, KeepTheirLastRowsRight) {
  if (std::getenv("GNN_TEST_LARGE") == nullptr) GTEST_SKIP() << "set GNN_TEST_LARGE=1 to run it";
  constexpr int64_t kWidth = 1024;
  constexpr int64_t kRows = (int64_t{1} << 31) / kWidth + 2;
  const Tensor x = zeros({kRows, kWidth}, dtype(), device());
  x[-1].fill_(3);
  EXPECT_TRUE(has_values(sum(x[indices({kRows - 1, kRows - 2})], 1), {3 * kWidth, 0}));
  const Tensor out = scatter(x, minimum(arange(kRows, device()), kRows - 2));
  EXPECT_TRUE(has_values(sum(out.slice(0, -2, kRows), 1), {0, 3 * kWidth}));
}

}  // namespace
}  // namespace gnn::test
