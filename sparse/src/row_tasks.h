#pragma once

// Shares a sorted pattern among CPU threads by entries, not by rows.

#include "gnn/src/backend/parallel.h"
#include "sparse/src/csr_view.h"

namespace gnn::detail {

/// Calls chunks(begin, end) on ranges of chunks and rows(begin, end) on ranges of rows, of about
/// equal cost. `rows` must pass over the long rows.
template <class Chunks, class Rows>
void for_each_row_task(const CsrView& csr, int64_t width, const Chunks& chunks, const Rows& rows) {
  const auto cost_before = [&](int64_t row) { return csr.offsets[row] + 2 * row; };
  const int64_t task_cost = std::max<int64_t>(256, items_per_task(width / 8 + 4));
  const auto first_row = [&](int64_t task) -> int64_t {
    int64_t low = 0;
    for (int64_t high = csr.rows; low < high;) {
      const int64_t middle = (low + high) / 2;
      cost_before(middle) < task* task_cost ? low = middle + 1 : high = middle;
    }
    return low;
  };
  const int64_t row_tasks = ceil_div(cost_before(csr.rows), task_cost);
  parallel_for(csr.chunks + row_tasks, 1, [&](int64_t task, int64_t) {
    if (task < csr.chunks) {
      chunks(task, task + 1);
    } else {
      rows(first_row(task - csr.chunks), first_row(task - csr.chunks + 1));
    }
  });
}

}  // namespace gnn::detail
