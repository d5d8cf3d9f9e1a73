#pragma once

#include <gnn/sparse/pattern.h>
#include <gnn/sparse/reduce.h>

#include "sparse/src/spmm_kernel.h"

namespace gnn::detail {

/// Runs the kernel. The result has `x`'s type and trailing shape, and no gradient.
Tensor sum_rows(const CsrView& csr, const EntryWeights& weights, const Tensor& x, Reduce reduce);

/// The pattern, with `values` or else ones, times `x`. The operands must have been checked.
/// The values may be of any floating type; the result has `x`'s. Values [entries, heads...] go with
/// features [columns, heads..., rest...]. It reduces by sum or mean.
Tensor spmm(const SparsePattern& pattern, const Tensor& values, const Tensor& x, Reduce reduce);

/// For each entry, the dot product of a[row] and b[column], as `dtype`: one for each element of
/// their first `head_dims` dimensions. spmm and sddmm are each other's gradient.
Tensor sddmm(const SparsePattern& pattern, const Tensor& a, const Tensor& b, DType dtype,
             int head_dims = 0);

}  // namespace gnn::detail
