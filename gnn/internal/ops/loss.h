#pragma once

#include <gnn/ops/losses.h>

namespace gnn::detail {

Tensor reduced_loss(const Tensor& losses, Reduction reduction);

}  // namespace gnn::detail
