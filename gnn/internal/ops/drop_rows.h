#pragma once

// Dropout on some rows of a tensor, each of which gets the mask that it has in the whole. `ids` is
// int64, with the place of each row there.

#include <gnn/core/tensor.h>

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

Tensor drop_rows(const Tensor& x, const DropMask& mask, const Tensor& ids);
/// With no gradient. Both tensors are contiguous, and may be the same.
void drop_rows_into(const Tensor& out, const Tensor& x, const DropMask& mask, const Tensor& ids);

}  // namespace gnn::detail
