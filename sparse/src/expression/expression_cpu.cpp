// A span is as many entries as fit in a tile, or a tile of one wide entry. Operands are converted
// into the tile first, so the rules are compiled once for all types and sides.

#include <utility>

#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "sparse/src/expression/expression_kernel.h"
#include "sparse/src/expression/pair_sum.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/expression/expression_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

template <class T>
HWY_INLINE void copy_features(const T* from, int count, float* to) {
  const hn::CappedTag<float, 4> few;
  constexpr int kFew = hn::MaxLanes(few);
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) store(Floats(), load(Floats(), from + i), to + i);
  for (; i + kFew <= count; i += kFew) store(few, load(few, from + i), to + i);
  for (; i < count; ++i) to[i] = convert<float>(from[i]);
}

// May write up to a vector past `count`.
HWY_INLINE void fill_features(float value, int count, float* to) {
  for (int i = 0; i < count; i += kLanes) store(Floats(), hn::Set(Floats(), value), to + i);
}

class TileSpan {
 public:
  /// Entries past the span's own whose rows are prefetched.
  static constexpr int kAhead = 16;

  /// Takes the features from `first` on, as many as fit.
  TileSpan(const ExpressionProgram& program, int first)
      : program_(program), first_(first), width_(std::min<int>(kTile, program.width - first)) {}

  int width() const { return width_; }
  int entries() const { return entries_; }
  int size() const { return entries_ * width_; }
  const float* values_of(int j) const { return values_ + j * width_; }
  int32_t index_of(Side side, int j) const { return rows_[static_cast<int>(side)][j]; }

  /// Computes the next of `remaining` entries. `locate(j, row, column, entry)` names the jth.
  template <class Locate>
  void advance(int64_t remaining, const Locate& locate) {
    entries_ = static_cast<int>(std::min(kTile / width_, remaining));
    located_ = static_cast<int>(std::min<int64_t>(entries_ + kAhead, remaining));
    for (int j = 0; j < located_; ++j) locate(j, rows_[0][j], rows_[1][j], rows_[2][j]);
    compute();
  }

  HWY_NOINLINE void load(const OperandView& operand, float* to) const {
    if (operand.data == nullptr) return fill_features(operand.constant, size(), to);
    if (operand.dtype == DType::Int32) return load_argmax(operand, to);
    with_float_storage(operand.dtype, [&]<class T>() {
      const bool is_whole_row = operand.elements == width_ && operand.spread == 1;
      if (is_whole_row && width_ == 1) return load_narrow_rows<T, 1>(operand, to);
      if (is_whole_row && width_ == 4) return load_narrow_rows<T, 4>(operand, to);
      if (is_whole_row && width_ == 8) return load_narrow_rows<T, 8>(operand, to);
      load_rows<T>(operand, to);
    });
  }

 private:
  [[gnu::noinline, gnu::flatten]] void compute() {
    evaluate(program_, *this, values_, derivatives_, operands_);
  }

  int64_t row_of(const OperandView& operand, int j) const {
    return operand.side == Side::Shared ? 0 : rows_[static_cast<int>(operand.side)][j];
  }

  template <class T>
  void load_rows(const OperandView operand, float* to) const {
    const int width = width_;
    const T* data = static_cast<const T*>(operand.data) + first_ / operand.spread;
    const int first_run = operand.spread - first_ % operand.spread;
    const int read = (width - 1) / operand.spread + 1;
    for (int j = 0; j < entries_; ++j, to += width) {
      if (j + kAhead < located_) {
        const T* ahead = data + row_of(operand, j + kAhead) * operand.elements;
        for (int i = 0; i < read; i += 64 / sizeof(T)) prefetch_line(ahead + i);
      }
      const T* row = data + row_of(operand, j) * operand.elements;
      if (operand.spread == 1) {
        copy_features(row, width, to);
        continue;
      }
      for (int i = 0, run = first_run; i < width; i += run, run = operand.spread) {
        fill_features(convert<float>(*row++), std::min(run, width - i), to + i);
      }
    }
  }

  // Scores for each head are so narrow that the general loop's tests would cost more than the copy.
  template <class T, int Width>
  void load_narrow_rows(const OperandView operand, float* to) const {
    const T* data = static_cast<const T*>(operand.data);
    for (int j = 0, count = entries_; j < count; ++j) {
      copy_features(data + row_of(operand, j) * Width, Width, to + j * Width);
    }
  }

  void load_argmax(const OperandView operand, float* to) const {
    const int width = width_;
    for (int j = 0; j < entries_; ++j, to += width) {
      const auto* row =
          static_cast<const int32_t*>(operand.data) + row_of(operand, j) * operand.elements;
      const int32_t entry = rows_[static_cast<int>(Side::Entry)][j];
      for (int i = 0; i < width; ++i) to[i] = row[first_ + i] == entry ? 1 : 0;
    }
  }

  const ExpressionProgram& program_;
  const int first_, width_;
  int entries_ = 0, located_ = 0;
  int32_t rows_[3][kTile + kAhead];  // by Side
  HWY_ALIGN float values_[kTile + kLanes];
  HWY_ALIGN float derivatives_[kTile];
  HWY_ALIGN float operands_[kTile + kLanes];
};

// With the reduction fixed, the loop vectorises.
template <Reduce Kind>
HWY_INLINE void join_features(const float* __restrict values, int32_t entry, int width,
                              float* __restrict totals, int32_t* __restrict argmax) {
#pragma omp simd
  for (int i = 0; i < width; ++i) {
    float total = totals[i];
    int32_t best_entry = is_extremum(Kind) ? argmax[i] : 0;
    reduce_value(Kind, values[i], entry, total, best_entry);
    totals[i] = total;
    if (is_extremum(Kind)) argmax[i] = best_entry;
  }
}

HWY_INLINE void advance_to(TileSpan& span, const ReduceExpressionKernel& kernel, int32_t position,
                           int32_t end) {
  span.advance(end - position, [&](int j, int32_t& row, int32_t& column, int32_t& entry) {
    column = static_cast<int32_t>(kernel.csr.column(position + j));
    entry = kernel.entry(position + j);
    row = static_cast<int32_t>(kernel.row[entry]);
  });
}

// The end of a short row is a branch that cannot be foreseen, and costs more than a narrow row's
// work. So this has one loop over all entries, which joins each into its row's result in memory.
template <Reduce Kind, int Width>
void reduce_short_rows(const ReduceExpressionKernel& kernel, RowItems rows) {
  const CsrView& csr = kernel.csr;
  auto* const totals = static_cast<float*>(kernel.out);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const bool is_empty = csr.length(row) == 0;
    std::fill_n(totals + row * Width, Width, Kind == Reduce::Max && !is_empty ? -INFINITY : 0);
    if (Kind != Reduce::Max) continue;
    std::fill_n(kernel.argmax + row * Width, Width,
                is_empty ? csr.entries : kernel.entry(csr.offsets[row]));
  }
  TileSpan span(kernel.program, 0);
  for (int32_t k = csr.offsets[rows.begin]; k < csr.offsets[rows.end]; k += span.entries()) {
    advance_to(span, kernel, k, csr.offsets[rows.end]);
    for (int j = 0, count = span.entries(); j < count; ++j) {
      const int64_t start = int64_t{span.index_of(Side::Row, j)} * Width;
      join_features<Kind>(span.values_of(0) + j * Width, span.index_of(Side::Entry, j), Width,
                          totals + start, Kind == Reduce::Max ? kernel.argmax + start : nullptr);
    }
  }
}

// `Width` is the span's, if that is known here, and else 0.
template <Reduce Kind, int Width = 0>
void reduce_tile(const ReduceExpressionKernel& kernel, RowItems items, int first) {
  const CsrView& csr = kernel.csr;
  TileSpan span(kernel.program, first);
  const int width = Width > 0 ? Width : span.width();
  const int32_t last_position = items.bounds(csr, items.end - 1)[1];
  int32_t span_begin = 0;
  HWY_ALIGN float totals[kTile + kLanes];
  HWY_ALIGN int32_t argmax[kTile];

  for (int64_t item = items.begin; item < items.end; ++item) {
    const int32_t begin = items.bounds(csr, item)[0];
    const int32_t end = items.bounds(csr, item)[1];
    if (end - begin > csr.chunk) continue;
    if (begin == end) fill_features(kernel.empty_total(), width, totals);
    if (is_extremum(Kind)) {
      std::fill_n(argmax, width, begin < end ? kernel.entry(begin) : csr.entries);
    }
    for (int32_t k = begin; k < end; ++k) {
      if (k - span_begin >= span.entries()) {
        span_begin = k;
        advance_to(span, kernel, k, last_position);
      }
      const float* values = span.values_of(0) + (k - span_begin) * width;
      if (k == begin) {
        copy_features(values, width, totals);
      } else {
        join_features<Kind>(values, kernel.entry(k), width, totals, argmax);
      }
    }

    const int64_t start = item * kernel.program.width + first;
    if (is_extremum(Kind)) {
      std::copy_n(argmax, width,
                  (items.are_chunks ? kernel.partial_argmax : kernel.argmax) + start);
    }
    if (items.are_chunks) {
      copy_features(totals, width, kernel.partial_totals + start);
      continue;
    }
    const float divisor = kernel.divisor(end - begin);
    if (divisor != 1) {
      for (int i = 0; i < width; ++i) totals[i] /= divisor;
    }
    if (kernel.dtype == DType::Float32) {
      copy_features(totals, width, static_cast<float*>(kernel.out) + start);
    } else {
      downcast_elements(totals, width, kernel.out, kernel.dtype, start, 1);
    }
  }
}

template <Reduce Kind, int Width>
void reduce_narrow_tile(const ReduceExpressionKernel& kernel, RowItems items) {
  constexpr int64_t kShortRow = 32;
  // A long row among them is harmless: the join of its chunks overwrites its result.
  const bool are_short =
      !items.are_chunks && kernel.csr.offsets[items.end] - kernel.csr.offsets[items.begin] <=
                               kShortRow * (items.end - items.begin);
  if (are_short && kernel.dtype == DType::Float32 && kernel.reduce == Kind) {
    return reduce_short_rows<Kind, Width>(kernel, items);
  }
  reduce_tile<Kind, Width>(kernel, items, 0);
}

template <Reduce Kind>
void reduce_tile_of_any_width(const ReduceExpressionKernel& kernel, RowItems items, int first) {
  if (kernel.program.width == 1) return reduce_narrow_tile<Kind, 1>(kernel, items);
  if (kernel.program.width == 4) return reduce_narrow_tile<Kind, 4>(kernel, items);
  if (kernel.program.width == 8) return reduce_narrow_tile<Kind, 8>(kernel, items);
  reduce_tile<Kind>(kernel, items, first);
}

void reduce_expression_items(const ReduceExpressionKernel& kernel, RowItems items) {
  for (int64_t first = 0; first < kernel.program.width; first += kTile) {
    switch (kernel.reduce) {
      case Reduce::Max: reduce_tile_of_any_width<Reduce::Max>(kernel, items, first); break;
      case Reduce::Min: reduce_tile<Reduce::Min>(kernel, items, first); break;
      case Reduce::Prod: reduce_tile<Reduce::Prod>(kernel, items, first); break;
      default: reduce_tile_of_any_width<Reduce::Sum>(kernel, items, first);
    }
  }
}

HWY_INLINE float sum_features(const float* values, int count) {
  float total = 0;
  int i = 0;
  if (count >= kLanes) {
    auto sums = hn::Zero(Floats());
    for (; i + kLanes <= count; i += kLanes) sums = hn::Add(sums, load(Floats(), values + i));
    total = hn::GetLane(hn::SumOfLanes(Floats(), sums));
  }
  for (; i < count; ++i) total += values[i];
  return total;
}

// The values come in the output's order, so a group that crosses tiles is one running sum.
void map_expression_entries(const MapExpressionKernel& kernel, int64_t begin, int64_t end) {
  const int32_t width = kernel.program.width;
  int64_t written = begin * (width / kernel.group);
  HWY_ALIGN float sums[kTile];
  float open_sum = 0;
  int missing = kernel.group;
  for (int64_t e = begin; e < end; e += std::max<int64_t>(1, kTile / width)) {
    for (int64_t first = 0; first < width; first += kTile) {
      TileSpan span(kernel.program, first);
      span.advance(width > kTile ? 1 : end - e,
                   [&](int j, int32_t& row, int32_t& column, int32_t& entry) {
                     entry = static_cast<int32_t>(e + j);
                     row = static_cast<int32_t>(kernel.row[entry]);
                     column = kernel.column != nullptr ? kernel.column[entry] : 0;
                   });
      int count = kernel.group == 1 ? span.size() : 0;
      for (int i = count; i < span.size();) {
        const int taken = std::min(missing, span.size() - i);
        open_sum += sum_features(span.values_of(0) + i, taken);
        i += taken;
        missing -= taken;
        if (missing > 0) break;
        sums[count++] = std::exchange(open_sum, 0);
        missing = kernel.group;
      }
      downcast_elements(kernel.group == 1 ? span.values_of(0) : sums, count, kernel.out,
                        kernel.dtype, written, 1);
      written += count;
    }
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(reduce_expression_items);
HWY_EXPORT(map_expression_entries);

void ReduceExpressionKernel::run_cpu() const {
  if (const std::optional<PairExpression> pair = as_pair(*this)) {
    sum_pairs_on_cpu(*this, *pair);
  } else {
    for_each_row_task(csr, int64_t{program.width} * program.size, [&](RowItems items) {
      HWY_DYNAMIC_DISPATCH(reduce_expression_items)(*this, items);
    });
  }
  parallel_each(int64_t{csr.long_rows} * program.width, *this);
}

void MapExpressionKernel::run_cpu() const {
  const int64_t grain = items_per_task(int64_t{program.width} * program.size / 8 + 4);
  parallel_for(entries, grain, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(map_expression_entries)(*this, begin, end);
  });
}

}  // namespace gnn::detail
#endif
