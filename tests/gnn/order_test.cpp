// Sorts at lengths that take each of their paths, and the random choices that are built on them.

#include <gnn/gnn.h>

#include <cmath>
#include <numeric>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Order);

/// Within each row, with NaN as the largest.
Indices stable_order(const Array& rows, bool descending) {
  Indices order(rows.size());
  for (int64_t row = 0; row < rows.rows(); ++row) {
    const std::span own(order.data() + row * rows.width(), rows.width());
    std::iota(own.begin(), own.end(), 0);
    const auto is_before = [&](int64_t i, int64_t j) {
      const double a = rows(row, descending ? j : i), b = rows(row, descending ? i : j);
      return a < b || (!std::isnan(a) && std::isnan(b));
    };
    std::ranges::sort(
        own, [&](int64_t i, int64_t j) { return is_before(i, j) || (i < j && !is_before(j, i)); });
  }
  return order;
}

TEST_P(Order, IsThatOfAStableSort) {
  Cases cases;
  const double special[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1e-30, 1 + 1e-15, 1};
  for (const Shape& shape : {Shape{70, 9}, Shape{40, 300}, Shape{1, 17'000}}) {
    Array values = cases.array(shape);
    for (const int64_t i : cases.indices(values.size() / 4, values.size()))
      values[i] = special[cases.integer(0, 8)];
    const Tensor x = make(values);
    for (const bool descending : {false, true}) {
      const Tensor expected = indices(stable_order(Array(x), descending)).reshape(shape);
      const auto [sorted, order] = sort(x, 1, descending);
      EXPECT_TRUE(has_same_bits(order, expected));
      EXPECT_TRUE(has_same_bits(sorted, gather(x, 1, expected)));
      EXPECT_TRUE(has_same_bits(topk(x, 7, 1, descending).indices, expected.slice(1, 0, 7)));
    }
  }
}

TEST_P(Order, TellsLargeIntegersApart) {
  const Tensor x = indices({INT64_MAX, INT64_MIN, INT64_MAX - 1, 0, INT64_MIN + 1, INT64_MAX});
  EXPECT_TRUE(has_values(argsort(x), {1, 4, 3, 2, 0, 5}));
  EXPECT_TRUE(has_values(unique(x).counts, {1, 1, 1, 1, 2}));
  EXPECT_TRUE(has_values(searchsorted(sort(x).values, x), {4, 0, 3, 2, 1, 4}));
}

/// Each value's count lies within five deviations of its share.
void expect_shares(const Tensor& drawn, const std::vector<double>& shares) {
  const std::vector<double> counts =
      bincount(flatten(drawn), {}, std::ssize(shares)).to_vector<double>();
  ASSERT_EQ(counts.size(), shares.size());
  for (size_t i = 0; i < shares.size(); ++i) {
    const double expected = shares[i] * static_cast<double>(drawn.numel());
    EXPECT_LE(std::abs(counts[i] - expected), 5 * std::sqrt(expected)) << i;
  }
}

TEST_P(Order, OfRandomChoicesFollowsTheirWeights) {
  expect_shares(randint(-1, 2, {3001}, device()) + 1, {1 / 3.0, 1 / 3.0, 1 / 3.0});
  const Tensor weights = floats({0, 4, 1, 0, 3, 0});
  expect_shares(multinomial(weights, 4000, true), {0, 0.5, 0.125, 0, 0.375, 0});
  const Tensor pairs = multinomial(weights.expand({2000, 6}), 2);
  EXPECT_FALSE(any(pairs.select(1, 0) == pairs.select(1, 1)).item<bool>());
  expect_shares(pairs.select(1, 0), {0, 0.5, 0.125, 0, 0.375, 0});
  expect_shares(pairs.select(1, 1)[pairs.select(1, 0) == 1], {0, 0, 0.25, 0, 0.75, 0});
  EXPECT_REFUSED(multinomial(weights, 4), "multinomial", "3 weights above 0");
  EXPECT_REFUSED(multinomial(floats({1, NAN}), 1), "NaN");
  EXPECT_REFUSED(randint(2, 2, {1}), "randint");
}

TEST_P(Order, OfAPermutationIsTheSameOnEveryDevice) {
  const Tensor shuffled = randperm(4000, device());
  EXPECT_TRUE(has_same_bits(sort(shuffled).values, arange(4000)));
  expect_shares(floor_divide(shuffled.slice(0, 0, 1000), 1000), {0.25, 0.25, 0.25, 0.25});
  manual_seed(0);
  EXPECT_TRUE(has_same_bits(randperm(4000), shuffled));
  EXPECT_FALSE(has_same_bits(randperm(4000), shuffled));
}

TEST_P(Order, OfAdditionsLosesNothingInALongSum) {
  EXPECT_EQ(cumsum(ones({5000}, dtype(), device()), 0)[4095].item(), 4096);
}

}  // namespace
}  // namespace gnn::test
