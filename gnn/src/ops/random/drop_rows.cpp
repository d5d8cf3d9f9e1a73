#include "gnn/internal/ops/drop_rows.h"

#include <gnn/autograd/record.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/ops/random/drop_rows_kernel.h"

namespace gnn::detail {

void drop_rows_into(const Tensor& out, const Tensor& x, const DropMask& mask, const Tensor& ids) {
  if (x.numel() == 0) return;
  run(x.device(),
      DropRowsKernel{mask, address(x), address<int64_t>(ids), address(out), x.dtype(), x.size(0),
                     row_width(x.shape())},
      updating(out, x));
}

Tensor drop_rows(const Tensor& x, const DropMask& mask, const Tensor& ids) {
  const Tensor out = empty(x.shape(), x.dtype(), x.device());
  drop_rows_into(out, contiguous(x), mask, ids);
  return record("dropout", out,
                {{x, [mask, ids](const Tensor& grad) { return drop_rows(grad, mask, ids); }}});
}

}  // namespace gnn::detail
