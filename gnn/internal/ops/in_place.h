#pragma once

#include <gnn/ops/in_place.h>

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// a + b, for a `b` that broadcasts to `a`. It overwrites an operand that only it holds.
Tensor add_into(Tensor a, Tensor b);

/// drop(), which overwrites an `x` that only the caller holds.
Tensor drop_in_place(const Tensor& x, const DropMask& mask);

}  // namespace gnn::detail
