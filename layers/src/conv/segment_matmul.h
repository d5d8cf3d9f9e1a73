#pragma once

#include <gnn/core/tensor.h>

namespace gnn::detail {

/// Multiplies the rows from bounds[s] to bounds[s + 1] of x [n, in] by weights[s], [in, out].
Tensor segment_matmul(const Tensor& x, const Tensor& weights, const std::vector<int64_t>& bounds);

}  // namespace gnn::detail
