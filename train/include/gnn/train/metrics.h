#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// The share of rows of `scores` [n, classes] whose largest element is at the row's label.
double accuracy(const Tensor& scores, const Tensor& labels);

}  // namespace gnn
