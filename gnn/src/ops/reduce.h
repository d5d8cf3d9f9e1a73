#pragma once

#include <gnn/ops/reduce.h>

namespace gnn::detail {

/// Undoes a broadcast from `shape`: sums in fp32 and rounds once, to `dtype`.
Tensor sum_to(const Tensor& x, const Shape& shape, DType dtype);

}  // namespace gnn::detail
