#pragma once

#include <gnn/ops/random.h>

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// What randn would give for a longer tensor, from row `first_row` on.
Tensor randn_rows(Shape shape, int64_t first_row);

/// Takes the generator's next draw, for a dropout of probability `p`.
DropMask next_drop_mask(double p);
Tensor drop(const Tensor& x, const DropMask& mask);

}  // namespace gnn::detail
