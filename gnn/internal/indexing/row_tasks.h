#pragma once

// Shares a sorted pattern among CPU threads by entries, not by rows.

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/csr_view.h"

namespace gnn::detail {

/// Fetches a line of a scattered row into L2, which keeps more misses in flight than L1. It holds
/// up the pipeline while the page is looked up, so call it in a tight loop, where those waits
/// overlap.
[[gnu::always_inline]] inline void prefetch_line(const void* address) {
  __builtin_prefetch(address, 0, 2);
}

/// A range of chunks, or of rows, among which the long ones must be passed over.
struct RowItems {
  bool are_chunks;
  int64_t begin, end;

  /// The first sorted position of an item, and the one after its last.
  const int32_t* bounds(const CsrView& csr, int64_t item) const {
    return are_chunks ? csr.chunk_bounds + 2 * item : csr.offsets + item;
  }
};

/// Calls body(RowItems) on ranges of about equal cost, none of them empty.
template <class Body>
void for_each_row_task(const CsrView& csr, int64_t width, const Body& body) {
  const auto cost_before = [&](int64_t row) { return csr.offsets[row] + 2 * row; };
  const int64_t task_cost = std::max<int64_t>(256, items_per_task(width / 8 + 4));
  const auto first_row = [&](int64_t task) {
    const int32_t* first = std::partition_point(
        csr.offsets, csr.offsets + csr.rows,
        [&](const int32_t& start) { return cost_before(&start - csr.offsets) < task * task_cost; });
    return first - csr.offsets;
  };
  const int64_t row_tasks = ceil_div(cost_before(csr.rows), task_cost);
  parallel_for(csr.chunks + row_tasks, 1, [&](int64_t task, int64_t) {
    const RowItems items = task < csr.chunks ? RowItems{true, task, task + 1}
                                             : RowItems{false, first_row(task - csr.chunks),
                                                        first_row(task - csr.chunks + 1)};
    if (items.begin < items.end) body(items);
  });
}

}  // namespace gnn::detail
