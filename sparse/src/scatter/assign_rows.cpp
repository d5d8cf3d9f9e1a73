#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/assign_rows.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/groups.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/src/scatter/assign_rows_kernel.h"

namespace gnn {

using namespace detail;

void assign_rows_(const Tensor& table, const Tensor& index, const Tensor& rows) {
  constexpr std::string_view kOp = "assign_rows_";
  GNN_CHECK(table.defined() && table.dim() > 0 && table.is_contiguous(), kOp,
            "needs a contiguous table of rows, got {}", describe(table));
  require_same_device(kOp, table, index);
  require_same_device(kOp, table, rows);
  const Tensor places = Groups::of(kOp, index, table.size(0))->index();
  const int64_t count = places.numel();
  GNN_CHECK(rows.shape() == with_rows(table.shape(), count), kOp,
            "{} rows of {} are needed, got {}", count, describe(table), describe(rows));
  GNN_CHECK(all(places.slice(0, 1, count) > places.slice(0, 0, -1)).item<bool>(), kOp,
            "the index must ascend, with no repeats");
  Tensor values = contiguous(rows, table.dtype());
  if (&storage_of(values) == &storage_of(table) || storage_of(table).exposed)
    values = values.clone();
  GNN_CHECK(!grad_enabled() || !(table.requires_grad() || rows.requires_grad()), kOp,
            "changes in place have no gradient; use a NoGradGuard, or detach()");
  mark_modified(kOp, table);
  if (values.numel() == 0) return;
  run(table.device(), AssignRowsKernel{address(values), address<int64_t>(places), address(table),
                                       table.dtype(), count, row_width(table.shape())});
}

}  // namespace gnn
