#pragma once

// Copies of a tensor with some elements changed. They have gradients, and leave `x` as it is.

#include <gnn/core/operand.h>

namespace gnn {

/// `x` with `x[indices[0], indices[1], ...] = values`, or `+=` with `accumulate`. The indices are
/// masks, or integers that may count from the end. They broadcast, and so do the values. Where a
/// position repeats, the last value stays, on every device.
Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& values,
                 bool accumulate = false);

/// `x` with slice i of `source`, times `alpha`, added to slice index[i], along `dim`.
Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source,
                 const Operand& alpha = 1);

/// `x` with `value` where the bool `mask`, which broadcasts to it, is true.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);

}  // namespace gnn
