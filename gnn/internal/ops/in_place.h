#pragma once

#include <gnn/ops/in_place.h>

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// drop(), which overwrites an `x` that only the caller holds.
Tensor drop_in_place(const Tensor& x, const DropMask& mask);

}  // namespace gnn::detail
