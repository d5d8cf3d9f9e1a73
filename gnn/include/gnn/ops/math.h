#pragma once

// Elementwise functions of floating tensors, computed in fp32 and rounded once.

#include <gnn/core/tensor.h>

namespace gnn {

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor pow(const Tensor& x, double exponent);

}  // namespace gnn
