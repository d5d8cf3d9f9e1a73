#pragma once

// Expressions as kernel calls, with no gradient.

#include "sparse/internal/expression.h"

namespace gnn::detail {

RowResults run_reduction(const Expression& expression, Reduce reduce, DType dtype);

/// [entries, width / group]
Tensor run_map(const Expression& expression, int64_t group, DType dtype);

}  // namespace gnn::detail
