#pragma once

#include <gnn/ops/random.h>

namespace gnn::detail {

/// What randn would give for a longer tensor, from row `first_row` on.
Tensor randn_rows(Shape shape, int64_t first_row);

}  // namespace gnn::detail
