#include <gnn/autograd/record.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "sparse/internal/expression.h"
#include "sparse/internal/pattern.h"
#include "sparse/internal/spmm.h"
#include "sparse/src/matmul/sddmm_kernel.h"

namespace gnn::detail {

void dot_entries_into(const Tensor& out, const SparsePattern& pattern, const Tensor& a,
                      const Tensor& b, bool sorted) {
  const Tensor left = contiguous(a, promote_types(a.dtype(), b.dtype()));
  const Tensor right = contiguous(b, left.dtype());
  run(a.device(),
      SddmmKernel{.entries = pattern.nnz(),
                  .row = address<int64_t>(pattern.row_indices()),
                  .column = address<int64_t>(pattern.col_indices()),
                  .order = address<int32_t>(row_groups(pattern)->order()),
                  .a = address(left),
                  .b = address(right),
                  .dtype = left.dtype(),
                  .heads = row_width(out.shape()),
                  .width = element_count(std::span(a.shape()).subspan(out.dim())),
                  .out = address(out),
                  .out_dtype = out.dtype(),
                  .sorts_out = sorted},
      rows_read(right, pattern.nnz()));
}

Tensor sddmm(const SparsePattern& pattern, const Tensor& a, const Tensor& b, DType dtype,
             int head_dims) {
  Shape shape = with_rows(a.shape(), pattern.nnz());
  shape.resize(head_dims + 1);
  if (promote_types(a.dtype(), b.dtype()) == DType::Float64) {
    const Expression products =
        Expression(EntrySet(pattern), {Side::Row, a}).then(Opcode::Multiply, {Side::Column, b});
    return map_entries(products, dtype, a.dim() - 1 - head_dims);
  }
  const Tensor out = empty(shape, dtype, a.device());
  dot_entries_into(out, pattern, a, b, false);
  const auto times = [](const SparsePattern& entries, const Tensor& other) {
    return [entries, other = Saved(other)](const Tensor& grad) {
      return spmm(entries, grad, other.get(), Reduce::Sum);
    };
  };
  return record("sddmm", out, {{a, times(pattern, b)}, {b, times(pattern.t(), a)}});
}

}  // namespace gnn::detail
