#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// max(x, 0). The gradient at 0 is 0.
Tensor relu(const Tensor& x);

}  // namespace gnn
