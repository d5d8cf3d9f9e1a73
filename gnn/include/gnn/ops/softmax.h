#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// They first subtract the largest element. Half types are computed in fp32, and under autocast
/// the result stays so.
Tensor softmax(const Tensor& x, int dim = -1);
Tensor log_softmax(const Tensor& x, int dim = -1);

}  // namespace gnn
