#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// Uniform in [-bound, bound).
Tensor uniform_init(Shape shape, double bound);

/// Glorot and Bengio's uniform initialisation, by the last two sizes.
Tensor glorot_init(Shape shape);

}  // namespace gnn
