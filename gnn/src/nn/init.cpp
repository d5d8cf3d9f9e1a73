#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>

#include <cmath>

#include "gnn/internal/base/check.h"

namespace gnn {

Tensor uniform_init(Shape shape, double bound) { return (2 * rand(std::move(shape)) - 1) * bound; }

Tensor glorot_init(Shape shape) {
  GNN_CHECK(shape.size() >= 2, "glorot_init", "needs at least two dimensions, got {}",
            to_string(shape));
  const auto fans = static_cast<double>(shape.end()[-1] + shape.end()[-2]);
  return uniform_init(std::move(shape), std::sqrt(6 / fans));
}

}  // namespace gnn
