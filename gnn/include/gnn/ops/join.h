#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// Joins tensors along a dimension in which alone their shapes may differ.
Tensor cat(const std::vector<Tensor>& parts, int dim = 0);

/// Joins tensors of one shape along a new dimension.
Tensor stack(const std::vector<Tensor>& parts, int dim = 0);

}  // namespace gnn
