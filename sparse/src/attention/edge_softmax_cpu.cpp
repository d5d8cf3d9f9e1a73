// A vector holds some heads of one entry. Rows are short, so the exponentials of all of a task's
// rows are taken together.

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "sparse/src/attention/edge_softmax_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/attention/edge_softmax_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Calls body(d, row, head) for each row and each vector of heads.
template <class Body>
HWY_INLINE void for_each_vector(int64_t heads, RowItems rows, const Body& body) {
  const auto take = [&](auto d, int64_t& head) {
    constexpr int64_t kStep = hn::MaxLanes(decltype(d)());
    const int64_t first = head;
    head += (heads - head) / kStep * kStep;
    for (int64_t row = rows.begin; row < rows.end && head > first; ++row) {
      for (int64_t own = first; own < head; own += kStep) body(d, row, own);
    }
  };
  int64_t head = 0;
  take(hn::CappedTag<float, 8>(), head);
  take(hn::CappedTag<float, 4>(), head);
  take(hn::CappedTag<float, 1>(), head);
}

/// The sum of term(k) over a row, in runs short enough to keep a hub's rounding error small.
template <class D, class Term>
HWY_INLINE hn::Vec<D> sum_over(D d, int64_t begin, int64_t end, const Term& term) {
  constexpr int64_t kRun = 512;
  auto total = hn::Zero(d);
  for (; begin < end; begin += kRun) {
    auto sum = hn::Zero(d);
    for (int64_t k = begin, stop = std::min(end, begin + kRun); k < stop; ++k)
      sum = hn::Add(sum, term(k));
    total = hn::Add(total, sum);
  }
  return total;
}

template <class D>
HWY_INLINE hn::Vec<D> score_sum(D d, const EntryScores& scores, int64_t row, int64_t k,
                                int64_t head) {
  const int64_t heads = scores.heads;
  auto sum = hn::Zero(d);
  if (scores.of_columns != nullptr)
    sum = load(d, scores.of_columns + scores.csr.columns[k] * heads + head);
  if (scores.of_rows != nullptr) sum = hn::Add(sum, load(d, scores.of_rows + row * heads + head));
  if (scores.of_entries == nullptr) return sum;
  return hn::Add(sum, load(d, scores.of_entries + scores.entry(k) * heads + head));
}

template <class D>
HWY_INLINE hn::Vec<D> leak(D d, hn::Vec<D> value, hn::Vec<D> sum, float slope) {
  return hn::IfThenElse(hn::Gt(sum, hn::Zero(d)), value, hn::Mul(value, hn::Set(d, slope)));
}

// Short rows end in mispredicted branches, past which no load is started early.
void prefetch_scores(const EntryScores& scores, RowItems rows) {
  constexpr int64_t kCached = 1 << 17;
  if (scores.csr.entries * scores.heads < kCached) return;
  for (int64_t k = scores.csr.offsets[rows.begin]; k < scores.csr.offsets[rows.end]; ++k) {
    if (scores.of_columns != nullptr)
      prefetch_line(scores.of_columns + scores.csr.columns[k] * scores.heads);
    if (scores.of_entries != nullptr)
      prefetch_line(scores.of_entries + scores.entry(k) * scores.heads);
  }
}

void softmax_rows(const EdgeSoftmaxKernel kernel, const float* factors, RowItems rows) {
  const EntryScores& scores = kernel.scores;
  const int32_t* offsets = scores.csr.offsets;
  const int64_t heads = scores.heads;
  if (offsets[rows.begin] == offsets[rows.end]) return;
  prefetch_scores(scores, rows);
  for_each_vector(heads, rows, [&](auto d, int64_t row, int64_t head) {
    float* weights = kernel.weights + head;
    const int64_t begin = offsets[row], end = offsets[row + 1];
    auto largest = hn::Set(d, EntryScores::shift(-INFINITY));
    for (int64_t k = begin; k < end; ++k) {
      const auto sum = score_sum(d, scores, row, k, head);
      const auto score = leak(d, sum, sum, scores.negative_slope);
      store(d, score, weights + k * heads);
      largest = hn::Max(largest, score);
    }
    for (int64_t k = begin; k < end; ++k) {
      store(d, hn::Sub(load(d, weights + k * heads), largest), weights + k * heads);
    }
  });
  float* powers = kernel.weights + offsets[rows.begin] * heads;
  const int64_t count = (offsets[rows.end] - offsets[rows.begin]) * heads;
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) powers[i] = expf(powers[i]);
  for_each_vector(heads, rows, [&](auto d, int64_t row, int64_t head) {
    float* weights = kernel.weights + head;
    const int64_t begin = offsets[row], end = offsets[row + 1];
    const auto one = hn::Set(d, 1);
    const auto total =
        sum_over(d, begin, end, [&](int64_t k) { return load(d, weights + k * heads); });
    const auto divisor = hn::IfThenElse(hn::Lt(total, one), one, total);
    for (int64_t k = begin; k < end; ++k) {
      const auto share = hn::Div(load(d, weights + k * heads), divisor);
      store(d, share, weights + k * heads);
      if (kernel.copy == nullptr) continue;
      const int64_t own = scores.entry(k) * heads + head;
      if (kernel.drops) {
        store(d, hn::Mul(share, load(d, factors + own)), kernel.copy + k * heads + head);
      } else {
        store(d, share, kernel.copy + own);
      }
    }
  });
}

void softmax_gradient_rows(const EdgeSoftmaxGradientKernel kernel, RowItems rows) {
  const EntryScores& scores = kernel.scores;
  if (scores.negative_slope != 1) prefetch_scores(scores, rows);
  for_each_vector(scores.heads, rows, [&](auto d, int64_t row, int64_t head) {
    const int64_t begin = scores.csr.offsets[row], end = scores.csr.offsets[row + 1];
    const auto product = [&](int64_t k) {
      const int64_t i = kernel.place(k) + head;
      return hn::Mul(load(d, kernel.kept + i), load(d, kernel.grad + i));
    };
    const auto average = sum_over(d, begin, end, product);
    const auto total = sum_over(d, begin, end, [&](int64_t k) {
      const int64_t i = kernel.place(k) + head;
      auto derivative = hn::Sub(product(k), hn::Mul(load(d, kernel.weights + i), average));
      if (scores.negative_slope != 1) {
        derivative = leak(d, derivative, score_sum(d, scores, row, k, head), scores.negative_slope);
      }
      store(d, derivative, kernel.out + i);
      if (kernel.of_entries != nullptr)
        store(d, derivative, kernel.of_entries + scores.entry(k) * scores.heads + head);
      return derivative;
    });
    if (kernel.of_rows != nullptr) store(d, total, kernel.of_rows + row * scores.heads + head);
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {
namespace {

/// A long row stays whole: it is a few numbers wide, where the sum that follows is hundreds.
template <class Body>
void for_each_whole_row_task(const EntryScores& scores, const Body& body) {
  CsrView uncut = scores.csr;
  uncut.chunks = 0;
  for_each_row_task(uncut, 8 * scores.heads, body);
}

}  // namespace

HWY_EXPORT(softmax_rows);
HWY_EXPORT(softmax_gradient_rows);

void EdgeSoftmaxKernel::run_cpu() const {
  // Drawn ahead, since the mask comes in the entries' own order and many elements at a time.
  const int64_t count = drops ? scores.csr.entries * scores.heads : 0;
  const Tensor drawn = empty({count});
  auto* factors = address<float>(drawn);
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t length = std::min(kTile, end - first);
      std::fill_n(factors + first, length, 1.0F);
      mask.apply_to_tile(factors + first, first, length, factors + first);
    }
  });
  for_each_whole_row_task(scores, [&](RowItems rows) {
    HWY_DYNAMIC_DISPATCH(softmax_rows)(*this, factors, rows);
  });
}

void EdgeSoftmaxGradientKernel::run_cpu() const {
  for_each_whole_row_task(scores, [&](RowItems rows) {
    HWY_DYNAMIC_DISPATCH(softmax_gradient_rows)(*this, rows);
  });
}

void InvertOrderKernel::run_cpu() const { parallel_each(count, *this); }

}  // namespace gnn::detail
#endif
