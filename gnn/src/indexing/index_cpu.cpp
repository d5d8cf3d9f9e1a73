#include <algorithm>
#include <atomic>
#include <numeric>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/index_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
void check_part(const CheckIndexKernel::Side side, int64_t begin, int64_t end) {
  const auto* given = static_cast<const T*>(side.given);
  bool is_outside = false, is_unsorted = false;
  int64_t previous = given[std::max<int64_t>(begin - 1, 0) * side.stride];
  for (int64_t i = begin; i < end; ++i) {
    const int64_t value = given[i * side.stride];
    if (side.copy != nullptr) side.copy[i] = value;
    is_outside |= static_cast<uint64_t>(value) >= static_cast<uint64_t>(side.size);
    is_unsorted |= value < previous;
    previous = value;
  }
  if (is_outside) std::atomic_ref(side.findings[CheckIndexKernel::kOutside]).store(1);
  if (is_unsorted) std::atomic_ref(side.findings[CheckIndexKernel::kUnsorted]).store(1);
}

}  // namespace

void CheckIndexKernel::run_cpu() const {
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    for (int i = 0; i < side_count; ++i) {
      const bool is_wide = sides[i].dtype == DType::Int64;
      (is_wide ? check_part<int64_t> : check_part<int32_t>)(sides[i], begin, end);
    }
  });
}

void SortKernel::run_cpu() const {
  std::fill_n(offsets, size + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++offsets[index[i] + (order == nullptr ? 1 : 0)];
  std::partial_sum(offsets, offsets + size + 1, offsets);
  // Each offset now marks its group's end, and walks back to the start as the group fills.
  for (int64_t i = count - 1; order != nullptr && i >= 0; --i) {
    order[--offsets[index[i]]] = static_cast<int32_t>(i);
  }
}

void SortColumnsKernel::run_cpu() const { parallel_each(count, *this); }
void DivisorsKernel::run_cpu() const { parallel_each(groups, *this); }
void CountChunksKernel::run_cpu() const { parallel_each(rows.count, *this); }
void ListChunksKernel::run_cpu() const { parallel_each(rows.count, *this); }

void SelectKernel::run_cpu() const {
  int64_t end = count;
  while (end > 0 && !mask[end - 1]) --end;
  // Each position is written, and kept only if it is set, which spares a branch.
  int64_t* next = out;
  for (int64_t i = 0; i < end; ++i) {
    *next = i;
    next += mask[i] ? 1 : 0;
  }
}

void ScanKernel::run_cpu() const { std::partial_sum(terms, terms + count, out); }

void RangeOfEachKernel::run_cpu() const {
  for (int64_t r = 0; r < ranges; ++r) std::fill(out + offsets[r], out + offsets[r + 1], r);
}

}  // namespace gnn::detail
