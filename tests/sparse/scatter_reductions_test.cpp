#include <gnn/backprop/grad.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/segment.h>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(ScatterReductions);

struct GroupOp {
  const char* name;
  Tensor (*op)(const Tensor& src, const GroupIndex& index, int64_t size);
  Fold fold;
};

template <Reduce Kind>
Tensor plain(const Tensor& src, const GroupIndex& index, int64_t size) {
  return scatter(src, index, {.dim_size = size, .reduce = Kind});
}

const GroupOp kOps[] = {{"sum", plain<Reduce::Sum>, fold::sum},
                        {"mean", plain<Reduce::Mean>, fold::mean},
                        {"max", plain<Reduce::Max>, fold::max},
                        {"min", plain<Reduce::Min>, fold::min},
                        {"prod", plain<Reduce::Prod>, fold::product},
                        {"var",
                         [](auto& src, auto& index, int64_t size) {
                           return scatter_var(src, index, {0, size, false});
                         },
                         fold::variance},
                        {"std",
                         [](auto& src, auto& index, int64_t size) {
                           return scatter_std(src, index, {0, size});
                         },
                         fold::sample_deviation},
                        {"logsumexp",
                         [](auto& src, auto& index, int64_t size) {
                           return scatter_logsumexp(src, index, {0, size});
                         },
                         fold::logsumexp}};

Array log_softmax_in_double(const Array& x, const Indices& index, int64_t size) {
  const Array totals = folded_groups(x, index, size, fold::logsumexp);
  Array out = x;
  for (int64_t i = 0; i < out.size(); ++i) out[i] -= totals(index[i / x.width()], i % x.width());
  return out;
}

TEST_P(ScatterReductions, AgreeToTheSecondDerivativeOverRandomShapes) {
  Cases cases;
  for (const Shape& shape : {Shape{14}, Shape{14, 3}, Shape{12, 2, 4}, Shape{0, 2}, Shape{5, 0}}) {
    const int64_t size = cases.integer(4, 7);
    const Indices index = cases.skewed_indices(shape[0], size);
    const Tensors src = {make(cases.distinct(shape))};
    for (const GroupOp& op : kOps) {
      EXPECT_TRUE(agrees([&](auto& in) { return op.op(in[0], indices(index), size); },
                         [&](auto& in) { return folded_groups(in[0], index, size, op.fold); }, src))
          << op.name << to_string(shape);
    }
    EXPECT_TRUE(agrees([&](auto& in) { return scatter_log_softmax(in[0], indices(index)); },
                       [&](auto& in) { return log_softmax_in_double(in[0], index, size); }, src));
    const auto softmax = [&](const Arrays& in) {
      Array out = log_softmax_in_double(in[0], index, size);
      for (double& value : out.values) value = std::exp(value);
      return out;
    };
    EXPECT_TRUE(
        agrees([&](auto& in) { return scatter_softmax(in[0], indices(index)); }, softmax, src));
  }
}

TEST_P(ScatterReductions, AgreeOnHubsAndWideRowsAtAnyThreadCount) {
  Cases cases;
  for (const Shape& shape : {Shape{5000, 1}, Shape{3000, 12}, Shape{40, 1048}}) {
    const Indices index = cases.skewed_indices(shape[0], 30);
    const Tensor src = random(shape, cases, 0.98, 1.02);
    for (const GroupOp& op : kOps) {
      const Threads one(1);
      const Tensor serial = op.op(src, indices(index), 30);
      EXPECT_TRUE(is_close(serial, folded_groups(Array(src), index, 30, op.fold))) << op.name;
      const Threads three(3);
      EXPECT_TRUE(has_same_bits(op.op(src, indices(index), 30), serial)) << op.name;
    }
  }
}

TEST_P(ScatterReductions, AgreeOnAHubAmongShortNarrowRows) {
  Cases cases;
  for (const int64_t width : {1, 4, 8}) {
    const Indices index = cases.skewed_indices(3000, 900);
    const Tensor src = random({3000, width}, cases, 0.98, 1.02);
    for (const GroupOp& op : kOps) {
      EXPECT_TRUE(
          is_close(op.op(src, indices(index), 900), folded_groups(Array(src), index, 900, op.fold)))
          << op.name << width;
    }
  }
}

TEST_P(ScatterReductions, GiveTheGradientOfAnExtremumToTheFirstOfEquals) {
  const Tensor negative = floats({-0.1, -0.2, -0.3});
  EXPECT_TRUE(
      has_same_bits(scatter_max(negative, indices({0, 1, 0})).values, negative.slice(0, 0, 2)));

  const Tensor lone = floats({5}).requires_grad_();
  const auto [values, arg] = scatter_max(lone, indices({0}), {.dim_size = 2});
  EXPECT_TRUE(has_values(values, {5, 0}));
  EXPECT_TRUE(has_same_bits(arg, indices({0, 1})));
  EXPECT_TRUE(has_values(grad(values, lone, {.seeds = {floats({1, 9})}}), {1}));

  const Tensor tied = floats({3, 3}).requires_grad_();
  EXPECT_TRUE(has_values(grad(scatter_max(tied, indices({0, 0})).values, tied), {1, 0}));
  const Tensor hub = ones({3000}, dtype(), device());
  hub.slice(0, 1500, 3000).fill_(-INFINITY);
  const Tensor one_group = zeros({3000}, DType::Int64, device());
  EXPECT_TRUE(has_values(scatter_min(hub, one_group).arg, {1500}));
  hub.slice(0, 2500, 3000).fill_(NAN);
  EXPECT_TRUE(has_values(scatter_max(hub, one_group).arg, {2500}));
}

TEST_P(ScatterReductions, SurviveLargeAndInfiniteScores) {
  EXPECT_TRUE(has_values(scatter_softmax(floats({1000, 1000}), indices({0, 0})), {0.5, 0.5}));
  const Tensor scores = floats({1, -1, -INFINITY, 50, -INFINITY}).requires_grad_();
  const Tensor index = indices({0, 0, 1, 1, 2});
  const double share = 1 / (1 + std::exp(-2));
  const Tensor weights = scatter_softmax(scores, index);
  EXPECT_TRUE(is_close(weights, Array({5}, {share, 1 - share, 0, 1, 0})));
  const double derivative = share * (1 - share);
  EXPECT_TRUE(is_close(grad(weights, scores, {.seeds = {floats({1, 0, 1, 1, 1})}}),
                       Array({5}, {derivative, -derivative, 0, 0, 0}), 2 * tolerance(dtype())));
  EXPECT_TRUE(has_values(scatter_logsumexp(scores, index, {.dim_size = 4}).slice(0, 1, 4),
                         {50, -INFINITY, 0}));
  const Tensor flat = full({7}, 1000.1, dtype(), device()).requires_grad_();
  const Tensor deviation = scatter_std(flat, indices(Indices(7)));
  EXPECT_TRUE(has_values(deviation, {0}));
  EXPECT_TRUE(has_values(grad(deviation, flat), List(7)));
}

TEST_P(ScatterReductions, DifferentiateProductsWithZeros) {
  const Indices index = {0, 0, 0, 1, 1, 1, 2, 2, 2};
  EXPECT_TRUE(agrees([&](auto& in) { return plain<Reduce::Prod>(in[0], indices(index), 3); },
                     [&](auto& in) { return folded_groups(in[0], index, 3, fold::product); },
                     {floats({2, 0, 3, 0, 0, 5, 0, 0, 0})}));
}

TEST_P(ScatterReductions, KeepIntegersExact) {
  constexpr int64_t kLarge = 16777217;
  const Tensor src = indices({kLarge, -3, 2, 0});
  const Tensor index = indices({0, 2, 0, 2});
  EXPECT_TRUE(has_same_bits(scatter(src, index), indices({kLarge + 2, 0, -3})));
  EXPECT_TRUE(has_values(plain<Reduce::Mean>(src, index, 3), {8388609, 0, -2}));
  EXPECT_TRUE(has_values(plain<Reduce::Prod>(src, index, 3), {2.0 * kLarge, 1, 0}));
  EXPECT_TRUE(has_values(scatter_min(src, index).arg, {2, 4, 1}));
  EXPECT_TRUE(has_values(scatter(src != 0, index), {2, 0, 1}));
  EXPECT_REFUSED(scatter_softmax(src, index), "scatter_softmax", "int64");
}

TEST_P(ScatterReductions, TakeAnIndexForEachElement) {
  const Tensor src = floats({1, 2, 3, 4, 5, 6}).reshape({2, 3}).requires_grad_();
  const Tensor index = tensor({{1, 0, 1}, {0, 0, 0}}).to(device());
  EXPECT_TRUE(has_values(scatter(src, index, {.dim = 1}), {2, 4, 15, 0}));
  EXPECT_TRUE(has_values(scatter(src, index), {4, 7, 6, 1, 0, 3}));
  EXPECT_TRUE(has_values(scatter_max(src, index, {.dim = 1}).arg, {1, 2, 2, 3}));
  EXPECT_TRUE(has_values(gather(src, 1, index), {2, 1, 2, 4, 4, 4}));
  EXPECT_TRUE(has_values(grad(sum(gather(src, 0, index.slice(1, 0, 2))), src), {1, 2, 0, 1, 0, 0}));
  EXPECT_REFUSED(gather(src, 0, index + 1), "gather", "index 2");
  EXPECT_REFUSED(gather(src, 1, index.t()), "gather", "[3, 2]", "[2, 3]");
}

TEST_P(ScatterReductions, TakeSortedIndicesAndOffsets) {
  const Tensor src = floats({1, 4, 2});
  const Tensor ptr = indices({0, 0, 2, 3, 3}).to(DType::Int32);
  EXPECT_TRUE(has_values(ptr2index(ptr), {1, 1, 2}));
  EXPECT_TRUE(has_values(index2ptr(ptr2index(ptr), 4), {0, 0, 2, 3, 3}));
  EXPECT_TRUE(has_values(segment_csr(src, ptr, Reduce::Mean), {0, 2.5, 2, 0}));
  EXPECT_TRUE(has_values(segment_max_csr(src, ptr).arg, {3, 1, 2, 3}));
  EXPECT_TRUE(has_values(segment_min_csr(src, ptr).values, {0, 1, 2, 0}));
  EXPECT_TRUE(has_values(scatter_var(src, GroupIndex::from_ptr(ptr)), {0, 4.5, 0, 0}));
  EXPECT_TRUE(has_values(segment_coo(src, indices({0, 0, 2})), {5, 0, 2}));
  EXPECT_TRUE(has_values(gather_csr(floats({6, 7, 8, 9}), ptr), {7, 7, 8}));
  EXPECT_REFUSED(segment_coo(src, indices({0, 2, 1})), "segment_coo", "from 2 to 1");
  EXPECT_REFUSED(segment_csr(src, indices({1, 3})), "start with 0");
  EXPECT_REFUSED(segment_csr(src, indices({0, 2})), "[2]", "[3]");
  EXPECT_REFUSED(ptr2index(indices({0, int64_t{1} << 40})), "2^31");
}

TEST_P(ScatterReductions, BroadcastAnIndexOrAPtrFromTheLeft) {
  const Tensor cube = floats({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}).reshape({2, 3, 2});
  EXPECT_TRUE(has_values(scatter(cube, indices({0, 0, 1, 1, 0, 1}).reshape({2, 3}), {.dim = 1}),
                         {4, 6, 5, 6, 9, 10, 18, 20}));

  const Tensor src = floats({1, 2, 4, 8, 16, 32}).reshape({2, 3});
  const Tensor ptr = indices({0, 2, 3, 0, 1, 3}).reshape({2, 3});
  const Tensor index = indices({0, 0, 1, 0, 1, 1}).reshape({2, 3});
  const Array sums({2, 2}, {3, 4, 8, 48});
  EXPECT_TRUE(is_close(segment_csr(src, ptr), sums, 0));
  EXPECT_TRUE(is_close(segment_coo(src, index), sums, 0));
  EXPECT_TRUE(has_values(segment_max_csr(src, ptr).arg, {1, 2, 0, 2}));
  EXPECT_TRUE(has_values(segment_csr(cube, ptr, Reduce::Mean), {2, 3, 5, 6, 7, 8, 10, 11}));
  EXPECT_TRUE(has_values(segment_csr(src, ptr.slice(0, 0, 1)), {3, 4, 24, 32}));
  EXPECT_TRUE(has_values(gather_csr(make(sums), ptr), {3, 3, 4, 8, 48, 48}));
  EXPECT_TRUE(has_values(gather_coo(make(sums), index.slice(0, 0, 1)), {3, 3, 4, 8, 8, 48}));
  EXPECT_REFUSED(segment_coo(src, indices({0, 0, 1, 0, 2, 1}).reshape({2, 3})), "from 2 to 1");
  EXPECT_REFUSED(segment_csr(src, indices({0, 3, 0, 2}).reshape({2, 2})), "end with one number");

  const Tensor none = make(Array({0, 0, 16}));
  EXPECT_EQ(segment_csr(none, indices({})).shape(), none.shape());
  EXPECT_EQ(gather_csr(none, indices({})).shape(), none.shape());
  EXPECT_EQ(segment_coo(none, indices({})).shape(), none.shape());
  EXPECT_EQ(segment_csr(src, indices({})).shape(), (Shape{0, 3}));
}

}  // namespace
}  // namespace gnn::test
