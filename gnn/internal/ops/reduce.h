#pragma once

#include <gnn/ops/reduce.h>

namespace gnn::detail {

/// The shapes of a reduction over `dims`, which it checks.
struct Reduced {
  Shape kept;     ///< with 1 in the reduced dimensions
  Shape dropped;  ///< without them
  int64_t count = 1;

  Reduced(std::string_view op, const Tensor& x, const Dims& dims);

  Tensor shaped(const Tensor& result, bool keepdim) const {
    return keepdim ? result : result.reshape(dropped);
  }
};

/// In float64 and in the kept shape, with no gradient. `x` must not be empty along the reduction.
Tensor sum_of_squares(const Tensor& x, const Reduced& reduced);

/// The square root, with a gradient of 0 at 0.
Tensor root_of_variance(const Tensor& variance);

/// Undoes a broadcast from `shape`: sums in fp32 and rounds once, to `dtype`.
Tensor sum_to(const Tensor& x, const Shape& shape, DType dtype);

}  // namespace gnn::detail
