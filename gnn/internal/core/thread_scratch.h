#pragma once

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

/// A buffer of floats for each thread of parallel_tasks, aligned to a cache line.
class ThreadScratch {
 public:
  explicit ThreadScratch(int64_t floats)
      : stride_(ceil_div(floats, 16) * 16),
        all_(empty({max_task_threads(), stride_})),
        first_(address<float>(all_)) {}

  float* of(int thread) const { return first_ + thread * stride_; }

 private:
  int64_t stride_;
  Tensor all_;
  float* first_;
};

/// Calls body(first_row, rows, buffer) on blocks of rows of `width` elements, which do not depend
/// on the thread count. The buffer has room for `copies` blocks of floats.
class RowBlocks {
 public:
  RowBlocks(int64_t rows, int64_t width, int copies)
      : rows_(rows),
        block_rows_(std::clamp<int64_t>(rows, 1, items_per_task(4 * width))),
        scratch_(copies * block_rows_ * width) {}

  int64_t count() const { return ceil_div(rows_, block_rows_); }
  int64_t number_of(int64_t first_row) const { return first_row / block_rows_; }

  template <class Body>
  void for_each(const Body& body) const {
    parallel_tasks(count(), [&](int64_t block, int thread) {
      const int64_t first = block * block_rows_;
      body(first, std::min(block_rows_, rows_ - first), scratch_.of(thread));
    });
  }

 private:
  int64_t rows_, block_rows_;
  ThreadScratch scratch_;
};

/// The same walk, in which body(first_row, rows, buffer, sums) adds to `count` sums. They start
/// afresh every few hundred rows, and are joined in double and in order.
template <class Sum = float, class Body>
std::vector<double> sum_row_blocks(int64_t rows, int64_t width, int copies, int64_t count,
                                   const Body& body) {
  constexpr int64_t kSlabRows = 256;
  const int64_t step = std::clamp<int64_t>(rows, 1, std::min(kSlabRows, items_per_task(4 * width)));
  const int64_t slabs = ceil_div(rows, kSlabRows);
  const ThreadScratch buffers(copies * step * width);
  const Tensor partials = empty({slabs, count, sizeof(Sum)}, DType::Bool);
  Sum* first = address<Sum>(partials);
  parallel_tasks(slabs, items_per_task(kSlabRows * width), [&](int64_t slab, int thread) {
    Sum* sums = first + slab * count;
    std::fill_n(sums, count, Sum());
    const int64_t end = std::min(rows, (slab + 1) * kSlabRows);
    for (int64_t row = slab * kSlabRows; row < end; row += step) {
      body(row, std::min(step, end - row), buffers.of(thread), sums);
    }
  });
  std::vector<double> totals(count);
  for (const Sum* sums = first; sums < first + slabs * count; sums += count) {
    for (int64_t i = 0; i < count; ++i) totals[i] += sums[i];
  }
  return totals;
}

}  // namespace gnn::detail
