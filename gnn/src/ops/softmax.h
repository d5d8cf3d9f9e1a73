#pragma once

#include <gnn/ops/softmax.h>

namespace gnn::detail {

/// Along the last dimension, with the result in `dtype`.
Tensor log_softmax_as(const Tensor& x, DType dtype);

}  // namespace gnn::detail
