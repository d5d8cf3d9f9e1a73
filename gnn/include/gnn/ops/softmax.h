#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// Computed in fp32, after subtracting the largest element. Under autocast the result is fp32.
Tensor softmax(const Tensor& x, int dim = -1);
Tensor log_softmax(const Tensor& x, int dim = -1);

}  // namespace gnn
