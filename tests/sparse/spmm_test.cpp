#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/products.h>

#include "sparse/internal/spmm.h"
#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Spmm);

::testing::AssertionResult product_agrees(const Entries& entries, const Tensors& inputs,
                                          Reduce reduce, int order) {
  const SparsePattern pattern = entries.pattern(inputs[0].device());
  return agrees([&](auto& in) { return matmul(SparseMatrix(pattern, in[0]), in[1], reduce); },
                [&](auto& in) {
                  return entries.times(in[0], in[1],
                                       reduce == Reduce::Sum ? fold::sum : fold::mean);
                },
                inputs, {.order = order});
}

TEST_P(Spmm, AgreesAtEveryWidthWithLongRows) {
  Cases cases;
  const Entries entries(40, 30, 2500, cases);
  const Tensor values = random({entries.size()}, cases);
  for (const int64_t width : {1, 2, 3, 4, 7, 8, 13, 16, 17, 41, 64, 80, 96, 100, 128, 300, 520}) {
    EXPECT_TRUE(product_agrees(entries, {values, random({30, width}, cases)},
                               width % 2 == 0 ? Reduce::Sum : Reduce::Mean, 0))
        << width;
  }
}

// A GPU pads rows of an odd width that are read often, and reads a small transpose in place.
TEST_P(Spmm, TakesOddWidthsOfManyEntriesAndTransposes) {
  Cases cases;
  const Entries many(40, 30, 26000, cases), few(40, 30, 300, cases);
  EXPECT_TRUE(
      product_agrees(many, {random({26000}, cases), random({30, 41}, cases)}, Reduce::Sum, 0));
  const SparsePattern pattern = few.pattern(device());
  EXPECT_TRUE(agrees([&](auto& in) { return matmul(SparseMatrix(pattern, in[0]), in[1].t()); },
                     [&](auto& in) { return few.times(in[0], transposed(in[1]), fold::sum); },
                     {random({300}, cases), random({6, 30}, cases)}));
}

TEST_P(Spmm, WeighsEachOfManyNarrowHeads) {
  constexpr int64_t kHeads = 17, kFeatures = 8;
  Cases cases;
  const Entries entries(4, 30, 2500, cases);
  const Tensor values = random({entries.size(), kHeads}, cases),
               x = random({30, kHeads, kFeatures}, cases);
  const Tensor out = detail::spmm(entries.pattern(device()), values, x, Reduce::Sum);
  for (int64_t head = 0; head < kHeads; ++head) {
    const Array expected =
        entries.times(Array(values.select(1, head)), Array(x.select(1, head)), fold::sum);
    EXPECT_TRUE(is_close(out.select(1, head), expected)) << head;
  }
}

TEST_P(Spmm, AveragesARowThatIsCutIntoChunks) {
  Cases cases;
  const Entries entries(3, 9000, 9000, cases);
  EXPECT_TRUE(
      product_agrees(entries, {random({9000}, cases), random({9000, 5}, cases)}, Reduce::Mean, 0));
}

TEST_P(Spmm, HasGradientsForValuesAndFeatures) {
  Cases cases;
  for (const int64_t width : {1, 5, 16, 27, 40}) {
    const Entries entries(cases.integer(1, 9), cases.integer(1, 9), width == 5 ? 0 : 45, cases);
    for (const Reduce reduce : {Reduce::Sum, Reduce::Mean}) {
      EXPECT_TRUE(product_agrees(
          entries, {random({entries.size()}, cases), random({entries.cols, width}, cases)}, reduce,
          2))
          << width;
    }
  }
}

TEST_P(Spmm, ReadsSortedEntriesAndMisalignedFeatures) {
  Cases cases;
  Entries entries(9, 9, 60, cases);
  std::ranges::sort(entries.row);
  const Tensor x = random({9 * 16 + 1}, cases).slice(0, 1, 9 * 16 + 1).reshape({9, 16});
  EXPECT_TRUE(product_agrees(entries, {random({60}, cases), x}, Reduce::Sum, 1));
}

TEST_P(Spmm, GivesTheSameBitsAtAnyThreadCount) {
  Cases cases;
  // Large enough for the CPU to prefetch.
  const Entries entries(500, 9000, 8000, cases);
  const SparseMatrix matrix(entries.pattern(device()), random({8000}, cases));
  const Tensor x = random({9000, 64}, cases);
  const Threads one(1);
  const Tensor serial = matmul(matrix, x);
  EXPECT_TRUE(is_close(serial, entries.times(Array(matrix.values()), Array(x), fold::sum)));
  const Threads five(5);
  EXPECT_TRUE(has_same_bits(matmul(matrix, x), serial));
}

TEST_P(Spmm, TakesValuesOfAnotherTypeAndNamesMismatches) {
  const SparseMatrix matrix({indices({0, 1, 1}), indices({2, 0, 2}), 2, 3},
                            tensor({3.0, 4.0, 5.0}).to(device()));
  const Tensor x = floats({1, 2, 3, 4, 5, 6}).reshape({3, 2});
  EXPECT_TRUE(has_same_bits(matmul(matrix, x), floats({15, 18, 29, 38}).reshape({2, 2})));
  EXPECT_REFUSED(matmul(matrix, x.t()), "matmul", "sparse [2, 3]", "[2, 3] on");
  const AutocastGuard autocast(DType::BFloat16);
  EXPECT_EQ(matmul(matrix, x).dtype(), dtype() == DType::Float64 ? dtype() : DType::BFloat16);
}

}  // namespace
}  // namespace gnn::test
