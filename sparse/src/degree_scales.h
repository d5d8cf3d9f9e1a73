#pragma once

#include <gnn/core/tensor.h>

#include <string_view>

namespace gnn::detail {

/// degree^-1/2, and 0 for an isolated node. Throws if a degree is negative.
Tensor inverse_root_degree(std::string_view op, const Tensor& degree);

}  // namespace gnn::detail
