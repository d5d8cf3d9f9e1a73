#include <algorithm>
#include <numeric>

#include "sparse/src/index_kernel.h"

namespace gnn::detail {

void SortKernel::run_cpu() const {
  std::fill_n(offsets, size + 1, 0);
  for (int64_t i = 0; i < count; ++i) ++offsets[index[i] + (order == nullptr ? 1 : 0)];
  std::partial_sum(offsets, offsets + size + 1, offsets);
  // Each offset now marks its group's end, and walks back to the start as the group fills.
  for (int64_t i = count - 1; order != nullptr && i >= 0; --i) {
    order[--offsets[index[i]]] = static_cast<int32_t>(i);
  }
}

void SelectKernel::run_cpu() const {
  int64_t* next = out;
  for (int64_t i = 0; i < count; ++i) {
    if (mask[i]) *next++ = i;
  }
}

void ScanKernel::run_cpu() const { std::partial_sum(terms, terms + count, out); }

void RangeOfEachKernel::run_cpu() const {
  for (int64_t r = 0; r < ranges; ++r) std::fill(out + offsets[r], out + offsets[r + 1], r);
}

}  // namespace gnn::detail
