#include <gnn/backprop/grad.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/matrix_ops.h>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(SparseMatrices);

TEST_P(SparseMatrices, AreBuiltFromEveryFormat) {
  const List dense = {0, 0, 3, 4, 0, 5};
  const auto coo = SparseMatrix::from_coo(indices({1, 0, 1, 1}), indices({2, 2, 0, 2}),
                                          floats({1, 3, 4, 4}), 2, 3);
  EXPECT_TRUE(has_values(coo.to_dense(), dense));
  EXPECT_TRUE(has_values(coo.t().to_dense().t(), dense));
  const Tensor values = floats({3, 4, 5});
  EXPECT_TRUE(has_values(
      SparseMatrix::from_csr(indices({0, 1, 3}), indices({2, 0, 2}), values, 2, 3).to_dense(),
      dense));
  EXPECT_TRUE(has_values(
      SparseMatrix::from_csc(indices({0, 1, 1, 3}), indices({1, 0, 1}), floats({4, 3, 5}), 2, 3)
          .to_dense(),
      dense));

  const SparseMatrix merged = coo.coalesce();
  EXPECT_TRUE(has_same_bits(merged.values(), values));
  EXPECT_TRUE(has_values(merged.pattern().col_indices(), {2, 0, 2}));
  EXPECT_TRUE(merged.coalesce().pattern().is_same(coo.coalesce().pattern()));
  EXPECT_TRUE(has_same_bits(SparseMatrix::from_dense(coo.to_dense()).values(), values));

  EXPECT_REFUSED(SparseMatrix::from_csr(indices({0, 1, 2}), indices({2, 0, 2}), values, 2, 3),
                 "from_csr", "3 offsets");
  EXPECT_REFUSED(SparseMatrix::from_coo(indices({0}), indices({3}), floats({1}), 2, 3), "(0, 3)",
                 "[2, 3]");
  EXPECT_REFUSED(coo.with_values(values), "4 entries", "[3]");
}

TEST_P(SparseMatrices, AgreeWithDenseAlgebraOverRandomPatterns) {
  Cases cases;
  for (const int64_t count : {0, 1, 12, 40}) {
    const Entries a(cases.integer(2, 7), cases.integer(2, 7), count, cases);
    const Entries b(a.rows, a.cols, 9, cases);
    const SparsePattern first = a.pattern(device());
    const SparsePattern second = b.pattern(device());
    const Indices chosen = cases.indices(5, a.rows);
    const Tensors inputs = {random({count}, cases), random({9}, cases), random({a.rows, 1}, cases),
                            random({a.cols}, cases, 1, 2)};
    const auto op = [&](const Tensors& in) {
      const SparseMatrix left(first, in[0]);
      return (in[2] * (left + left) / in[3] - SparseMatrix(second, in[1]) * 3)[indices(chosen)]
          .to_dense();
    };
    const auto reference = [&](const Arrays& in) {
      const Array left = a.dense(in[0]);
      const Array right = b.dense(in[1]);
      Array out({5, a.cols});
      for (int64_t i = 0; i < out.size(); ++i) {
        const int64_t row = chosen[i / a.cols];
        const int64_t col = i % a.cols;
        out[i] = in[2][row] * 2 * left(row, col) / in[3][col] - 3 * right(row, col);
      }
      return out;
    };
    EXPECT_TRUE(agrees(op, reference, inputs, {.roundings = 2})) << count;
    for (const int dim : {0, 1}) {
      EXPECT_TRUE(agrees([&](auto& in) { return sum(SparseMatrix(first, in[0]), dim); },
                         [&](auto& in) {
                           return folded_groups(in[0], dim == 1 ? a.row : a.col,
                                                dim == 1 ? a.rows : a.cols, fold::sum);
                         },
                         {inputs[0]}));
    }
  }
}

TEST_P(SparseMatrices, TakeASoftmaxOverStoredPlaces) {
  Cases cases;
  const Entries a(6, 5, 20, cases);
  const Array stored = a.dense(Array({20}, List(20, 1)));
  const auto reference = [&](const Arrays& in) {
    Array out = a.dense(in[0]);
    List totals(6);
    for (int64_t i = 0; i < 30; ++i) totals[i / 5] += out[i] = stored[i] > 0 ? std::exp(out[i]) : 0;
    for (int64_t i = 0; i < 30; ++i) out[i] = stored[i] > 0 ? out[i] / totals[i / 5] : 0;
    return out;
  };
  const SparsePattern pattern = a.pattern(device());
  const Tensors values = {random({20}, cases)};
  EXPECT_TRUE(agrees([&](auto& in) { return softmax(SparseMatrix(pattern, in[0])).to_dense(); },
                     reference, values));
  EXPECT_TRUE(
      agrees([&](auto& in) { return softmax(SparseMatrix(pattern.t(), in[0]), 0).t().to_dense(); },
             reference, values));
}

TEST_P(SparseMatrices, SelectByMaskAndColumnAndNameMismatches) {
  const auto a = SparseMatrix::from_dense(floats({0, 0, 3, 4, 0, 5}).reshape({2, 3}));
  EXPECT_TRUE(has_values(a[tensor({false, true}).to(device())].to_dense(), {4, 0, 5}));
  EXPECT_TRUE(has_values(a[indices({0})].to_dense(), {0, 0, 3}));
  EXPECT_TRUE(has_values(index_select(a, 1, indices({2, 2})).to_dense(), {3, 3, 5, 5}));
  EXPECT_REFUSED(a[indices({2})], "index_select", "index 2");
  EXPECT_REFUSED(a + a.t(), "add", "[2, 3]", "[3, 2]");
  EXPECT_REFUSED(a * floats({1, 2}), "multiply", "sparse [2, 3]", "[2]");
}

}  // namespace
}  // namespace gnn::test
