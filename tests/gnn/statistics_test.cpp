#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include "tests/support/devices.h"
#include "tests/support/folds.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Statistics);

Reference of_rows(Fold fold) {
  return [fold](const Arrays& in) {
    Array out({in[0].rows()});
    for (int64_t row = 0; row < out.size(); ++row) {
      const auto first = in[0].values.begin() + row * in[0].width();
      out[row] = fold({first, first + in[0].width()});
    }
    return out;
  };
}

TEST_P(Statistics, AgreeToTheSecondDerivative) {
  Cases cases;
  const Tensors x = {random({3, 2, 3}, cases, -2, 2)};
  EXPECT_TRUE(agrees(
      [](auto& in) {
        return var(in[0], {1, 2});
      },
      of_rows(fold::sample_variance), x));
  EXPECT_TRUE(agrees(
      [](auto& in) {
        return var(in[0], {1, 2}, {.correction = 0});
      },
      of_rows(fold::variance), x));
  EXPECT_TRUE(agrees(
      [](auto& in) {
        return stddev(in[0], {1, 2});
      },
      of_rows(fold::sample_deviation), x));
  EXPECT_TRUE(agrees(
      [](auto& in) {
        return logsumexp(in[0], {1, 2});
      },
      of_rows(fold::logsumexp), x));
  for (const Tensor& factors : {x[0], floats({2, 0, 3, 0, 0, 5, 0, 0, 0}).reshape({3, 1, 3})}) {
    EXPECT_TRUE(agrees(
        [](auto& in) {
          return prod(in[0], {1, 2});
        },
        of_rows(fold::product), {factors}));
  }
}

TEST_P(Statistics, SurviveHardInputs) {
  EXPECT_TRUE(has_values(stddev(full({7}, 1000.1, dtype(), device())), {0}));
  EXPECT_TRUE(has_values(logsumexp(floats({1000, -INFINITY})), {1000}));
  EXPECT_TRUE(has_values(prod(indices({3, 1 << 30})), {3.0 * (1 << 30)}));
  EXPECT_TRUE(has_values(any(floats({0, 2, 0, 0}).reshape({2, 2}), 1), {1, 0}));
  EXPECT_TRUE(has_values(all(floats({0, 2, 1, 1}).reshape({2, 2}), 1), {0, 1}));
  const AutocastGuard autocast(DType::Float16);
  EXPECT_EQ(var(floats({1, 2})).dtype(), wide());
}

}  // namespace
}  // namespace gnn::test
