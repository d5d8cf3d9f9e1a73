#pragma once

#include <gnn/core/tensor.h>

namespace gnn::detail {

/// A contiguous tensor of this type, with no gradient: `x`'s own elements if they will do.
Tensor contiguous(const Tensor& x, DType dtype);
inline Tensor contiguous(const Tensor& x) { return contiguous(x, x.dtype()); }

/// Casts a floating tensor to the autocast type, if autocast is on.
Tensor autocast_input(const Tensor& x);

/// Upcast under autocast, else the tensor's type: for results that half precision holds badly.
DType wide_result_type(const Tensor& x);

}  // namespace gnn::detail
