// Few instructions an entry let the CPU wait for many scattered rows at once. A row's last
// tile of features overlaps the one before, so no load is masked.

#include "gnn/internal/indexing/row_tasks.h"
#include "sparse/src/expression/pair_sum.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/expression/pair_sum_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

static_assert(kLanes <= PairExpression::kNarrowest);
constexpr int kMaxVectors = 4;
constexpr int64_t kBurst = 16;

/// Finds an operand's features from `first` on, for each sorted position.
template <class T>
class OperandRows {
 public:
  OperandRows(const ReduceExpressionKernel& kernel, const OperandView& operand, int64_t first)
      : data_(operand.data != nullptr ? static_cast<const T*>(operand.data) + first : nullptr),
        index_(operand.side == Side::Column ? kernel.csr.columns : kernel.order),
        width_(operand.elements),
        is_own_(operand.side == Side::Row) {}

  HWY_INLINE const T* at(int64_t own_row, int64_t k) const {
    return data_ + (is_own_ ? own_row : index_ != nullptr ? index_[k] : k) * width_;
  }

  template <int64_t Features>
  HWY_INLINE void prefetch(int64_t begin, int64_t end) const {
    if (is_own_) return;
    for (int64_t k = begin; k < end; ++k) {
      const T* row = at(0, k);
#pragma GCC unroll 4
      for (int64_t i = 0; i < Features; i += 64 / sizeof(T)) prefetch_line(row + i);
    }
  }

 private:
  const T* data_;
  const int32_t* index_;
  int64_t width_;
  bool is_own_;
};

template <bool Multiplies, bool IsDerivative>
HWY_INLINE hn::Vec<Floats> pair_value(const PairExpression& pair, hn::Vec<Floats> a,
                                      hn::Vec<Floats> b) {
  const Floats d;
  const auto sign_a = hn::Set(d, pair.sign_a);
  const auto joined =
      Multiplies ? hn::Mul(a, b) : hn::MulAdd(a, sign_a, hn::Mul(b, hn::Set(d, pair.sign_b)));
  const auto leaked = [&](auto value) { return hn::Mul(value, hn::Set(d, pair.leak)); };
  if constexpr (IsDerivative) {
    const auto inner = Multiplies ? b : sign_a;
    return hn::IfThenElse(hn::Gt(joined, hn::Zero(d)), inner, leaked(inner));
  }
  const auto below_zero = pair.is_relu ? hn::Zero(d) : leaked(joined);
  return hn::IfThenElse(hn::Lt(joined, hn::Zero(d)), below_zero, joined);
}

// Sums N vectors of features from `first` on.
template <class T, int N, bool Multiplies, bool IsDerivative>
HWY_NOINLINE void sum_tile(const ReduceExpressionKernel& kernel, const PairExpression pair,
                           RowItems items, int64_t first) {
  const Floats d;
  const CsrView csr = kernel.csr;
  const OperandRows<T> a(kernel, pair.a, first), b(kernel, pair.b, first);
  const OperandRows<T> grad(kernel, pair.grad, first);
  int64_t prefetched = 0;

  for (int64_t item = items.begin; item < items.end; ++item) {
    const int32_t begin = items.bounds(csr, item)[0];
    const int32_t end = items.bounds(csr, item)[1];
    if (end - begin > csr.chunk) continue;
    const int64_t row = items.are_chunks ? kernel.row[kernel.entry(begin)] : item;
    hn::Vec<Floats> sums[N];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (int64_t k = begin; k < end; ++k) {
      if (k + kBurst > prefetched) {
        const int64_t from = std::max(k, prefetched);
        prefetched = std::min<int64_t>(k + 2 * kBurst, csr.entries);
        a.template prefetch<N * kLanes>(from, prefetched);
        b.template prefetch<N * kLanes>(from, prefetched);
        if (IsDerivative) grad.template prefetch<N * kLanes>(from, prefetched);
      }
      const T* a_row = a.at(row, k);
      const T* b_row = b.at(row, k);
      const T* grad_row = IsDerivative ? grad.at(row, k) : nullptr;
#pragma GCC unroll 4
      for (int v = 0; v < N; ++v) {
        const int64_t i = v * kLanes;
        const auto value =
            pair_value<Multiplies, IsDerivative>(pair, load(d, a_row + i), load(d, b_row + i));
        sums[v] = IsDerivative ? hn::MulAdd(value, load(d, grad_row + i), sums[v])
                               : hn::Add(value, sums[v]);
      }
    }
    const int64_t start = item * kernel.program.width + first;
    const auto divisor = hn::Set(d, kernel.divisor(end - begin));
#pragma GCC unroll 4
    for (int v = 0; v < N; ++v) {
      if (items.are_chunks) {
        store(d, sums[v], kernel.partial_totals + start + v * kLanes);
      } else {
        store(d, hn::Div(sums[v], divisor), static_cast<T*>(kernel.out) + start + v * kLanes);
      }
    }
  }
}

// Returns the feature after the tile's last.
template <class T, int N>
int64_t sum_next_tile(const ReduceExpressionKernel& kernel, const PairExpression& pair,
                      RowItems items, int64_t first) {
  const auto values = pair.multiplies ? sum_tile<T, N, true, false> : sum_tile<T, N, false, false>;
  const auto derivatives =
      pair.multiplies ? sum_tile<T, N, true, true> : sum_tile<T, N, false, true>;
  const int64_t start = std::min(first, kernel.program.width - N * kLanes);
  (pair.grad.data != nullptr ? derivatives : values)(kernel, pair, items, start);
  return start + N * kLanes;
}

void sum_pairs(const ReduceExpressionKernel& kernel, const PairExpression& pair, RowItems items) {
  const int64_t width = kernel.program.width;
  with_float_storage(kernel.dtype, [&]<class T>() {
    for (int64_t first = 0; first < width;) {
      const bool is_wide = width >= kMaxVectors * kLanes && width - first > kLanes;
      first = is_wide ? sum_next_tile<T, kMaxVectors>(kernel, pair, items, first)
                      : sum_next_tile<T, 1>(kernel, pair, items, first);
    }
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(sum_pairs);

void sum_pairs_on_cpu(const ReduceExpressionKernel& kernel, const PairExpression& pair) {
  for_each_row_task(kernel.csr, kernel.program.width, [&](RowItems items) {
    HWY_DYNAMIC_DISPATCH(sum_pairs)(kernel, pair, items);
  });
}

}  // namespace gnn::detail
#endif
