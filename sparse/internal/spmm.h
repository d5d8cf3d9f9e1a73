#pragma once

#include <gnn/sparse/pattern.h>
#include <gnn/sparse/reduce.h>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// Both gradients of a sum over `pattern` with `weights` [entries, heads] sorted by row, which are
/// at `positions` for the entries sorted by column. Fills `of_weights`, and returns that of `x`.
Tensor weighted_sum_gradients(const SparsePattern& pattern, const Tensor& weights,
                              const Tensor& positions, const Tensor& x, const Tensor& grad,
                              const Tensor& of_weights);

/// The kernel of sddmm, with no gradient. `out` is [entries, heads...], by row if `sorted`.
void dot_entries_into(const Tensor& out, const SparsePattern& pattern, const Tensor& a,
                      const Tensor& b, bool sorted);

/// The pattern, with `values` or else ones, times `x`. The operands must have been checked.
/// The values may be of any floating type; the result has `x`'s. Values [entries, heads...] go with
/// features [columns, heads..., rest...]. It reduces by sum or mean.
Tensor spmm(const SparsePattern& pattern, const Tensor& values, const Tensor& x, Reduce reduce);

/// For each entry, the dot product of a[row] and b[column], as `dtype`: one for each element of
/// their first `head_dims` dimensions. spmm and sddmm are each other's gradient.
Tensor sddmm(const SparsePattern& pattern, const Tensor& a, const Tensor& b, DType dtype,
             int head_dims = 0);

}  // namespace gnn::detail
