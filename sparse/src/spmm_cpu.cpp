// A row's sums stay in N vector registers while its neighbours stream by. A width that is no
// multiple of the vector's ends in a vector that overlaps the one before, so no load is masked.

#include "sparse/src/row_tasks.h"
#include "sparse/src/spmm_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/spmm_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/src/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

constexpr int kMostVectors = kLanes >= 16 ? 16 : 8;  // half of the registers
constexpr int64_t kCachedBytes = 1 << 20;

/// Some rows' features in one head.
struct Items : RowItems {
  int64_t head, first_feature, end_feature;
};

// With `HeadEach`, every vector is a whole head, from `items.head` on.
template <class T, class D, int N, bool HeadEach = false>
HWY_NOINLINE void sum_tile(const SpmmKernel& kernel, Items items, int64_t first) {
  const D d;
  constexpr int64_t kStep = hn::MaxLanes(D());
  constexpr int64_t kBytes = N * kStep * sizeof(T);
  constexpr int64_t kAhead = std::clamp<int64_t>(4096 / kBytes, 4, 24);
  // Local copies, which the stores below cannot alias.
  const SpmmKernel spmm = kernel;
  const CsrView& csr = spmm.csr;
  const int64_t width = spmm.width;
  const T* x = static_cast<const T*>(spmm.x) + first;
  const int64_t last = std::min((N - 1) * kStep, items.end_feature - kStep - first);
  const auto offset = [last](int v) { return v + 1 < N ? v * kStep : last; };
  const bool misses_cache = spmm.x_rows * width * int64_t{sizeof(T)} > kCachedBytes;
  const int64_t prefetch_end = misses_cache && csr.columns != nullptr ? csr.entries - kAhead : 0;

  for (int64_t item = items.begin; item < items.end; ++item) {
    const int32_t* bounds = items.bounds(csr, item);
    const int32_t length = bounds[1] - bounds[0];
    if (length > csr.chunk) continue;
    hn::Vec<D> sums[N];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (int64_t k = bounds[0], end = bounds[1]; k < end; ++k) {
      if (k < prefetch_end) {
        const auto* ahead = reinterpret_cast<const char*>(x + csr.columns[k + kAhead] * width);
#pragma GCC unroll 16
        for (int64_t byte = 0; byte < kBytes; byte += 64) prefetch_line(ahead + byte);
      }
      const T* row = x + csr.column(k) * width;
      auto weight = hn::Set(d, spmm.weights.at(k, items.head));
#pragma GCC unroll 16
      for (int v = 0; v < N; ++v) {
        if (HeadEach && v > 0) weight = hn::Set(d, spmm.weights.at(k, items.head + v));
        sums[v] = hn::MulAdd(weight, load(d, row + offset(v)), sums[v]);
      }
    }
    const int64_t start = item * width + first;
    const auto divisor = hn::Set(d, spmm.divisor(length));
#pragma GCC unroll 16
    for (int v = 0; v < N; ++v) {
      if (items.are_chunks) {
        store(d, sums[v], spmm.partial_sums + start + offset(v));
      } else {
        store(d, spmm.mean ? hn::Div(sums[v], divisor) : sums[v],
              static_cast<T*>(spmm.out) + start + offset(v));
      }
    }
  }
}

// Sums as many vectors from feature `first` on as one pass can, and returns how many.
template <class T, int N = kMostVectors>
int sum_widest_tile(const SpmmKernel& spmm, Items items, int64_t first) {
  if constexpr (N > 1) {
    if (ceil_div(items.end_feature - first, kLanes) < N) {
      return sum_widest_tile<T, (N > 8 ? 8 : N - 1)>(spmm, items, first);
    }
  }
  sum_tile<T, Floats, N>(spmm, items, first);
  return N;
}

// Rows narrower than a vector take two shorter ones.
template <class T, int64_t Lanes>
void sum_narrow_rows(const SpmmKernel& spmm, Items items) {
  if constexpr (Lanes > 1) {
    if (spmm.head_width() < Lanes) return sum_narrow_rows<T, Lanes / 2>(spmm, items);
  }
  sum_tile<T, hn::CappedTag<float, Lanes>, (Lanes > 1 ? 2 : 1)>(spmm, items, items.first_feature);
}

template <class T>
void sum_items_of(const SpmmKernel& spmm, Items items) {
  if constexpr (kLanes > 1) {
    if (spmm.head_width() < kLanes) return sum_narrow_rows<T, kLanes / 2>(spmm, items);
  }
  for (int64_t first = items.first_feature; first < items.end_feature;) {
    first += kLanes * sum_widest_tile<T>(spmm, items, first);
  }
}

void sum_items(const SpmmKernel& spmm, RowItems rows) {
  const int64_t features = spmm.head_width();
  with_floating_type(spmm.dtype, [&]<class T>() {
    int64_t head = 0;
    // A pass for each narrow head would spend its time on the walk along the edges.
    constexpr int kNarrow = 8, kTogether = 8;
    if constexpr (kLanes >= kNarrow) {
      for (; features == kNarrow && head + kTogether <= spmm.weights.heads; head += kTogether) {
        const Items items{rows, head, head * features, (head + kTogether) * features};
        sum_tile<T, hn::CappedTag<float, kNarrow>, kTogether, true>(spmm, items,
                                                                    items.first_feature);
      }
    }
    for (; head < spmm.weights.heads; ++head) {
      sum_items_of<T>(spmm, {rows, head, head * features, (head + 1) * features});
    }
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(sum_items);

void SpmmKernel::run_cpu() const {
  for_each_row_task(csr, width, [&](RowItems rows) {
    HWY_DYNAMIC_DISPATCH(sum_items)(*this, rows);
  });
  parallel_each(csr.long_rows * width, *this);
}

}  // namespace gnn::detail
#endif
