#include <algorithm>
#include <bit>
#include <numeric>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/src/indexing/sort_kernel.h"

namespace gnn::detail {
namespace {

/// Sorts one row at a time, in room for two words for each of its elements.
template <class T>
class RowSorter {
 public:
  RowSorter(const SortRowsKernel& kernel, int64_t row, uint64_t* room)
      : keys_(kernel.keys), first_(row * kernel.length), length_(kernel.length), room_(room) {}

  void write_first(int64_t kept, int64_t* order) const {
    if (selects(kept, length_)) return select(kept, order);
    const uint64_t* words = sorted_words();
    for (int64_t i = 0; i < kept; ++i) order[i] = place_in(words[i]);
  }

  static bool selects(int64_t kept, int64_t length) { return 16 * kept <= length; }

 private:
  int64_t key_at(int64_t place) const { return keys_.at<T>(place); }
  int64_t place_in(uint64_t word) const { return first_ + static_cast<uint32_t>(word); }
  bool is_before(int64_t a, int64_t b) const {
    return std::pair(key_at(a), a) < std::pair(key_at(b), b);
  }

  /// A heap holds the best so far, with the worst of them on top.
  void select(int64_t kept, int64_t* order) const {
    using Entry = std::pair<int64_t, int64_t>;  // key and place
    auto* heap = reinterpret_cast<Entry*>(room_);
    for (int64_t i = 0; i < kept; ++i) new (heap + i) Entry(key_at(first_ + i), first_ + i);
    std::make_heap(heap, heap + kept);
    const SortKeys keys = keys_;
    int64_t worst = heap->first;
    for (int64_t place = first_ + kept, end = first_ + length_; place < end; ++place) {
      const int64_t key = keys.at<T>(place);
      if (key >= worst) continue;
      std::pop_heap(heap, heap + kept);
      heap[kept - 1] = {key, place};
      std::push_heap(heap, heap + kept);
      worst = heap->first;
    }
    std::sort_heap(heap, heap + kept);
    for (int64_t i = 0; i < kept; ++i) order[i] = heap[i].second;
  }

  /// A word has the 32 leading bits in which the row's keys differ, and then a position.
  const uint64_t* sorted_words() const {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (int64_t i = 0; i < length_; ++i) {
      least = std::min(least, key_at(first_ + i));
      most = std::max(most, key_at(first_ + i));
    }
    const auto above_least = [&](int64_t key) { return static_cast<uint64_t>(key) - least; };
    const auto bits = static_cast<int>(std::bit_width(above_least(most)));
    const int lost = std::max(0, bits - 32);
    for (int64_t i = 0; i < length_; ++i)
      room_[i] = above_least(key_at(first_ + i)) >> lost << 32 | i;
    uint64_t* words = sort_by_leading_bits(bits - lost);
    for (uint64_t *run = words, *end = words; lost > 0 && run < words + length_; run = end) {
      while (end < words + length_ && *end >> 32 == *run >> 32) ++end;
      if (end - run == 1) continue;
      std::sort(run, end,
                [&](uint64_t a, uint64_t b) { return is_before(place_in(a), place_in(b)); });
    }
    return words;
  }

  uint64_t* sort_by_leading_bits(int bits) const {
    constexpr int64_t kShortRow = 64, kLongRow = 1 << 14;
    constexpr int kWidestDigit = 11;
    uint64_t *from = room_, *to = room_ + length_;
    if (length_ <= kShortRow) {
      std::sort(from, to);
      return from;
    }
    const int digit_bits = length_ < kLongRow ? 8 : kWidestDigit;
    const uint64_t digits = uint64_t{1} << digit_bits;
    uint32_t starts[1 << kWidestDigit];
    for (int shift = 32; shift < 32 + bits; shift += digit_bits) {
      std::fill_n(starts, digits, 0);
      for (int64_t i = 0; i < length_; ++i) ++starts[from[i] >> shift & (digits - 1)];
      std::exclusive_scan(starts, starts + digits, starts, 0U);
      for (int64_t i = 0; i < length_; ++i) to[starts[from[i] >> shift & (digits - 1)]++] = from[i];
      std::swap(from, to);
    }
    return from;
  }

  SortKeys keys_;
  int64_t first_, length_;
  uint64_t* room_;
};

template <class T>
void sum_columns(const CumsumKernel& scan, int64_t first, int64_t columns) {
  using Sum = std::conditional_t<std::is_floating_point_v<T>, double, uint64_t>;
  const T* x = static_cast<const T*>(scan.x) + first;
  T* out = static_cast<T*>(scan.out) + first;
  if (scan.inner == 1) {
    Sum total = 0;
    for (int64_t i = 0; i < scan.length; ++i) out[i] = static_cast<T>(total += x[i]);
    return;
  }
  Sum totals[CumsumKernel::kColumns] = {};
  for (int64_t row = 0; row < scan.length; ++row, x += scan.inner, out += scan.inner) {
    for (int64_t i = 0; i < columns; ++i) out[i] = static_cast<T>(totals[i] += x[i]);
  }
}

}  // namespace

void SortRowsKernel::run_cpu() const {
  const int64_t words = RowSorter<float>::selects(kept, length) ? 2 * kept + 16 : 2 * length;
  const int64_t together = items_per_task(4 * length);
  const bool has_one_task = rows <= together;
  const Tensor room = empty({has_one_task ? 1 : max_task_threads(), words}, DType::Int64);
  auto* first = address<uint64_t>(room);
  with_compute_type(keys.dtype, [&]<class T>() {
    parallel_tasks(rows, together, [&](int64_t row, int thread) {
      RowSorter<T>(*this, row, first + (has_one_task ? 0 : thread * words))
          .write_first(kept, order + row * kept);
    });
  });
}

void UnsortKernel::run_cpu() const { parallel_each(count, *this); }

void SearchKernel::run_cpu() const {
  with_compute_type(values.dtype, [&]<class T>() {
    parallel_for(count, items_per_task(16), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) search<T>(i);
    });
  });
}

void CumsumKernel::run_cpu() const {
  const int64_t strips = ceil_div(inner, kColumns);
  with_compute_type(dtype, [&]<class T>() {
    parallel_tasks(outer * strips, items_per_task(length * std::min(inner, kColumns)),
                   [&](int64_t task, int) {
                     const int64_t column = task % strips * kColumns;
                     sum_columns<T>(*this, task / strips * length * inner + column,
                                    std::min(kColumns, inner - column));
                   });
  });
}

}  // namespace gnn::detail
