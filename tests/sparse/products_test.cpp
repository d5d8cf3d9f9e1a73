#include <gnn/gnn.h>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(SparseProducts);

Array item_of(const Array& batch, int64_t item, const Shape& shape) {
  const auto first = batch.values.begin() + item * batch.width();
  return {shape, {first, first + batch.width()}};
}

Array batch_of(int64_t count, const std::function<Array(int64_t)>& item) {
  Array out = item(0);
  for (int64_t i = 1; i < count; ++i) {
    std::ranges::copy(item(i).values, std::back_inserter(out.values));
  }
  out.shape.insert(out.shape.begin(), count);
  return out;
}

TEST_P(SparseProducts, ReduceFromEitherSide) {
  Cases cases;
  for (const auto& choice : {std::pair(Reduce::Sum, Fold(fold::sum)),
                             {Reduce::Mean, fold::mean},
                             {Reduce::Max, fold::max},
                             {Reduce::Min, fold::min}}) {
    for (const int64_t width : {3, 8}) {
      const Entries a(6, 5, 14, cases);
      const SparsePattern pattern = a.pattern(device());
      const Tensors inputs = {random({14}, cases), make(cases.distinct({5, width}))};
      const auto reference = [&](const Arrays& in) { return a.times(in[0], in[1], choice.second); };
      EXPECT_TRUE(agrees(
          [&](auto& in) { return matmul(SparseMatrix(pattern, in[0]), in[1], choice.first); },
          reference, inputs))
          << to_string(choice.first);
      EXPECT_TRUE(agrees(
          [&](auto& in) {
            return matmul(in[1].t(), SparseMatrix(pattern.t(), in[0]), choice.first).t();
          },
          reference, inputs, {.order = 1}));
    }
  }
}

TEST_P(SparseProducts, SampleADenseProduct) {
  Cases cases;
  const Entries a(6, 5, 14, cases);
  const auto reference = [&](const Arrays& in) {
    const Array whole = product(in[0], in[1]);
    Array out({14});
    for (int64_t e = 0; e < 14; ++e) out[e] = whole(a.row[e], a.col[e]);
    return out;
  };
  for (const int64_t depth : {0, 3, 6, 9, 20}) {
    EXPECT_TRUE(agrees([&](auto& in) { return sddmm(a.pattern(device()), in[0], in[1]).values(); },
                       reference, {random({6, depth}, cases), random({depth, 5}, cases)}));
  }
  EXPECT_REFUSED(sddmm(a.pattern(device()), random({6, 2}, cases), random({5, 2}, cases)), "sddmm",
                 "[6, 2]", "[5, 2]");
}

TEST_P(SparseProducts, MultiplyTwoSparseMatrices) {
  Cases cases;
  const Entries a(5, 7, 16, cases);
  const SparsePattern left = a.pattern(device());
  for (const int64_t count : {0, 6, 30}) {
    const Entries b(7, 4, count, cases);
    const SparsePattern right = b.pattern(device());
    EXPECT_TRUE(agrees(
        [&](auto& in) {
          return matmul(SparseMatrix(left, in[0]), SparseMatrix(right, in[1])).to_dense();
        },
        [&](auto& in) { return product(a.dense(in[0]), b.dense(in[1])); },
        {random({16}, cases), random({count}, cases)}));
  }
  const SparseMatrix matrix(left, random({16}, cases));
  EXPECT_REFUSED(matmul(matrix, matrix), "matmul", "[5, 7]");
}

TEST(SparseProductsOnTheHost, ListTheirPairsInBoundedBatches) {
  const Tensor dense = rand({160, 160});
  const auto a = SparseMatrix::from_dense(dense);
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory();
  const SparseMatrix squared = matmul(a, a);
  EXPECT_LT(memory_stats().peak_bytes - before, 160 * 160 * 160 * 8);
  EXPECT_TRUE(is_close(squared.to_dense(), product(Array(dense), Array(dense))));
}

TEST_P(SparseProducts, TakeBatches) {
  Cases cases;
  const Entries a[] = {{4, 5, 9, cases}, {4, 5, 9, cases}, {4, 5, 9, cases}};
  for (const int64_t width : {1, 6, 16, 20}) {
    const Tensors inputs = {random({3, 9}, cases), random({3, 5, width}, cases)};
    const auto reference = [&](int pattern_step, int values_step) {
      return [&, pattern_step, values_step](const Arrays& in) {
        return batch_of(3, [&](int64_t i) {
          return product(a[i * pattern_step].dense(item_of(in[0], i * values_step, {9})),
                         item_of(in[1], i, {5, width}));
        });
      };
    };
    const auto matrix = [&](const Tensors& in, int i) {
      return SparseMatrix(a[i].pattern(device()), in[0][i]);
    };
    EXPECT_TRUE(
        agrees([&](auto& in) { return matmul(matrix(in, 0), in[1]); }, reference(0, 0), inputs));
    EXPECT_TRUE(agrees([&](auto& in) { return bmm(a[0].pattern(device()), in[0], in[1]); },
                       reference(0, 1), inputs));
    EXPECT_TRUE(agrees(
        [&](auto& in) {
          return bmm({matrix(in, 0), matrix(in, 1), matrix(in, 2)}, in[1]);
        },
        reference(1, 1), inputs, {.order = 1}));
  }
}

TEST_P(SparseProducts, GiveStoredZerosAGradientAndAllocateNothingDense) {
  constexpr int64_t kSize = 1000;
  constexpr int64_t kEntries = 16000;
  constexpr int64_t kWidth = 48;
  Cases cases;
  const SparsePattern pattern = Entries(kSize, kSize, kEntries, cases).pattern(device());
  const Tensor values = zeros({kEntries}, dtype(), device()).requires_grad_();
  const Tensor x = ones({kSize, kWidth}, dtype(), device()).requires_grad_();
  for (const Reduce reduce : {Reduce::Sum, Reduce::Max}) {
    const auto step = [&] {
      return grad({sum(matmul({pattern, values}, x, reduce))}, {values, x});
    };
    const Tensor derivatives = step()[0];
    EXPECT_TRUE(reduce == Reduce::Max || has_values(derivatives, List(kEntries, kWidth)));
    const int64_t before = memory_stats(device()).allocated_bytes;
    reset_peak_memory(device());
    step();
    const int64_t dense_operands = reduce == Reduce::Sum ? 3 : 4;
    EXPECT_LT(memory_stats(device()).peak_bytes - before,
              size_of(wide()) * (dense_operands * kSize * kWidth + 4 * kEntries));
  }
}

struct Sandwich : Module {
  Linear& before = add<Linear>("before", 2, 2);
  Linear& after = add<Linear>("after", 2, 1);
  SparseMatrix& constant = add_buffer(
      "constant",
      SparseMatrix::from_coo(tensor({0, 1, 1}), tensor({2, 0, 2}), tensor({3.0, 4.0, 5.0}), 2, 3));
  Parameter learned = add_parameter("learned", ones({3}));

  Tensor forward(const Tensor& x) const {
    return after(matmul(constant, before(x)) + matmul(constant.with_values(learned), before(x)));
  }
};

TEST_P(SparseProducts, TrainBetweenDenseLayersAtEveryLevel) {
  for (const AmpLevel level : {AmpLevel::O1, AmpLevel::O2, AmpLevel::O3}) {
    Sandwich model;
    model.to(device());
    const Tensor x = tensor({{1.0, 0.0}, {0.0, 1.0}, {-1.0, -1.0}}).to(device());
    const Tensor target = tensor({{1.0}, {-1.0}}).to(device());
    Trainer trainer(
        model, Adam({.lr = 0.02}),
        {.precision = is_half(dtype()) ? Precision::mixed(dtype(), level) : Precision::fp32()});
    StaticStep step(trainer, [&] { return mse_loss(model.forward(x), target); });
    for (int i = 0; i < 150; ++i) step();
    EXPECT_LT(step().item(), 0.01);
    EXPECT_EQ(step.is_captured(), device().is_cuda());
    EXPECT_FALSE(has_values(model.learned, {1, 1, 1}));
    EXPECT_TRUE(has_values(model.constant.values(), {3, 4, 5}));
  }
}

}  // namespace
}  // namespace gnn::test
