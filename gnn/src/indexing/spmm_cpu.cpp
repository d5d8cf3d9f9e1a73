// A row's sums stay in N vector registers while its neighbours stream by. A width that is no
// multiple of the vector's ends in a vector that overlaps the one before, so no load is masked.

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "gnn/internal/indexing/spmm_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/indexing/spmm_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

constexpr int kMaxVectors = kLanes >= 16 ? 16 : 8;  // half of the registers

HWY_INLINE bool misses_cache(const SpmmKernel& spmm) {
  constexpr int64_t kCachedBytes = 1 << 20;
  return spmm.x_rows * spmm.width * (spmm.dtype == DType::Float32 ? 4 : 2) > kCachedBytes;
}

/// Some rows' features in one head.
struct Items : RowItems {
  int64_t head, first_feature, end_feature;
};

enum class Weights { Any, None, Sorted, Ordered };

/// What a pass does besides the sums.
enum class Extra {
  Nothing,
  HeadEach,  ///< every vector is a whole head, from `items.head` on
  Dots,
};

template <class T, class D, int N, Extra With, Weights Kind>
HWY_NOINLINE void sum_tile_as(const SpmmKernel& kernel, Items items, int64_t first) {
  const D d;
  constexpr int64_t kStep = hn::MaxLanes(D());
  constexpr int64_t kBytes = N * kStep * sizeof(T);
  constexpr int64_t kAhead = std::clamp<int64_t>(4096 / kBytes, 4, 24);
  constexpr bool kIsAny = Kind == Weights::Any;
  // Local copies, which the stores below cannot alias.
  const CsrView csr = kernel.csr;
  const EntryWeights weights = kernel.weights;
  const int64_t width = kernel.width;
  const bool mean = kernel.mean;
  const T* x = kernel.x != nullptr ? static_cast<const T*>(kernel.x) + first : nullptr;
  T* out = static_cast<T*>(kernel.out) + first;
  const int64_t last = std::min((N - 1) * kStep, items.end_feature - kStep - first);
  const auto offset = [last](int v) { return v + 1 < N ? v * kStep : last; };
  const int64_t prefetch_end =
      misses_cache(kernel) && csr.columns != nullptr ? csr.entries - kAhead : 0;
  const bool is_weighted = kIsAny ? weights.values != nullptr : Kind != Weights::None;
  const auto place = [&](int64_t k) {
    if (kIsAny) return weights.place(k) + items.head;
    return Kind == Weights::Ordered ? int64_t{weights.order[k]} : k;
  };

  for (int64_t item = items.begin; item < items.end; ++item) {
    const int32_t* bounds = items.bounds(csr, item);
    const int32_t length = bounds[1] - bounds[0];
    if (length > csr.chunk) continue;
    hn::Vec<D> sums[N];
    for (auto& sum : sums) sum = hn::Zero(d);
    HWY_ALIGN float partner[With == Extra::Dots ? N * kStep : 1];
    if constexpr (With == Extra::Dots) {
      const int64_t row = items.are_chunks ? csr.long_row[csr.slot_of_chunk(item)] : item;
      const T* own = static_cast<const T*>(kernel.partners) + row * width + first;
      for (int v = 0; v < N; ++v) store(d, load(d, own + offset(v)), partner + v * kStep);
      std::fill_n(partner + (N - 1) * kStep, (N - 1) * kStep - last, 0.0F);  // counted already
    }
    int64_t k = bounds[0];
    const int64_t end = bounds[1];
    if constexpr (!kIsAny && N <= 2) {
      // So few sums would each wait for their last multiply-add, so a long row has three sets.
      constexpr int64_t kSets = 3, kLongRow = 12;
      if (length >= kLongRow) {
        hn::Vec<D> more[kSets][N];
        for (auto& set : more) {
          for (auto& sum : set) sum = hn::Zero(d);
        }
        for (; k + kSets <= end; k += kSets) {
#pragma GCC unroll 3
          for (int set = 0; set < kSets; ++set) {
            const T* row = x + csr.columns[k + set] * width;
            const auto weight = hn::Set(d, is_weighted ? weights.values[place(k + set)] : 1);
            for (int v = 0; v < N; ++v)
              more[set][v] = hn::MulAdd(weight, load(d, row + offset(v)), more[set][v]);
          }
        }
        for (int v = 0; v < N; ++v) sums[v] = hn::Add(hn::Add(more[0][v], more[1][v]), more[2][v]);
      }
    }
    for (; k < end; ++k) {
      if (kIsAny && k < prefetch_end) {
        const auto* ahead = reinterpret_cast<const char*>(x + csr.columns[k + kAhead] * width);
#pragma GCC unroll 16
        for (int64_t byte = 0; byte < kBytes; byte += 64) prefetch_line(ahead + byte);
        if (weights.order != nullptr && first == 0) {
          prefetch_line(weights.values + place(k + kAhead));
          if (With == Extra::Dots) prefetch_line(kernel.dots + place(k + kAhead));
        }
      }
      const T* row = x + (kIsAny ? csr.column(k) : csr.columns[k]) * width;
      const float* factors = is_weighted ? weights.values + place(k) : nullptr;
      auto weight = hn::Set(d, is_weighted ? *factors : 1);
      hn::Vec<D> dots[2] = {hn::Zero(d), hn::Zero(d)};
#pragma GCC unroll 16
      for (int v = 0; v < N; ++v) {
        if (With == Extra::HeadEach && v > 0) weight = hn::Set(d, factors[v]);
        const auto values = load(d, row + offset(v));
        sums[v] = hn::MulAdd(weight, values, sums[v]);
        if constexpr (With == Extra::Dots)
          dots[v % 2] = hn::MulAdd(values, load(d, partner + v * kStep), dots[v % 2]);
      }
      if constexpr (With == Extra::Dots) {
        const float dot = hn::GetLane(hn::SumOfLanes(d, hn::Add(dots[0], dots[1])));
        float& total = kernel.dots[place(k)];
        total = first == items.first_feature ? dot : total + dot;
      }
    }
    if (items.are_chunks) {
#pragma GCC unroll 16
      for (int v = 0; v < N; ++v)
        store(d, sums[v], kernel.partial_sums + item * width + first + offset(v));
      continue;
    }
    const auto divisor = hn::Set(d, static_cast<float>(std::max(length, 1)));
#pragma GCC unroll 16
    for (int v = 0; v < N; ++v)
      store(d, mean ? hn::Div(sums[v], divisor) : sums[v], out + item * width + offset(v));
  }
}

// Narrow rows in cache spend their time on the walk along the entries, so its tests are made here.
template <class T, class D, int N, Extra With = Extra::Nothing>
void sum_tile(const SpmmKernel& spmm, Items items, int64_t first) {
  const EntryWeights& weights = spmm.weights;
  if constexpr (With == Extra::Nothing && std::is_same_v<T, float>) {
    if (!misses_cache(spmm) && spmm.csr.columns != nullptr && weights.heads == 1) {
      if (weights.values == nullptr)
        return sum_tile_as<T, D, N, With, Weights::None>(spmm, items, first);
      if (weights.order == nullptr)
        return sum_tile_as<T, D, N, With, Weights::Sorted>(spmm, items, first);
      return sum_tile_as<T, D, N, With, Weights::Ordered>(spmm, items, first);
    }
  }
  sum_tile_as<T, D, N, With, Weights::Any>(spmm, items, first);
}

// Sums as many vectors from feature `first` on as one pass can, and returns how many.
template <class T, int N = kMaxVectors>
int sum_widest_tile(const SpmmKernel& spmm, Items items, int64_t first) {
  if constexpr (N > 1) {
    if (ceil_div(items.end_feature - first, kLanes) < N) {
      return sum_widest_tile<T, (N > 8 ? 8 : N - 1)>(spmm, items, first);
    }
  }
  spmm.dots != nullptr ? sum_tile<T, Floats, N, Extra::Dots>(spmm, items, first)
                       : sum_tile<T, Floats, N>(spmm, items, first);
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
  with_float_storage(spmm.dtype, [&]<class T>() {
    int64_t head = 0;
    // A pass for each narrow head would spend its time on the walk along the edges.
    constexpr int kNarrow = 8, kTogether = 8;
    if constexpr (kLanes >= kNarrow) {
      for (; features == kNarrow && head + kTogether <= spmm.weights.heads; head += kTogether) {
        const Items items{rows, head, head * features, (head + kTogether) * features};
        sum_tile<T, hn::CappedTag<float, kNarrow>, kTogether, Extra::HeadEach>(spmm, items,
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
    if (rows.are_chunks || epilogue.is_empty()) return;
    for (int64_t begin = rows.begin, end = begin; begin < rows.end; begin = ++end) {
      while (end < rows.end && csr.length(end) <= csr.chunk) ++end;
      epilogue.apply(out, dtype, begin * width, (end - begin) * width);
    }
  });
  parallel_for(csr.long_rows, items_per_task(width), [&](int64_t begin, int64_t end) {
    for (int64_t slot = begin; slot < end; ++slot) {
      const int64_t row = csr.long_row[slot];
      float* totals = partial_sums + csr.first_chunk[slot] * width;
      for (int64_t chunk = csr.first_chunk[slot] + 1; chunk < csr.first_chunk[slot + 1]; ++chunk) {
        for (int64_t i = 0; i < width; ++i) totals[i] += partial_sums[chunk * width + i];
      }
      for (int64_t i = 0; i < width; ++i) totals[i] /= divisor(csr.length(row));
      downcast_elements(totals, width, out, dtype, row * width, 1);
      epilogue.apply(out, dtype, row * width, width);
    }
  });
}

}  // namespace gnn::detail
#endif
