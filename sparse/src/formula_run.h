#pragma once

// Formulas as kernel calls, with no gradient.

#include "sparse/src/formula.h"

namespace gnn::detail {

RowResults run_reduction(const Formula& formula, Reduce reduce, DType dtype);

/// [entries, width / group]
Tensor run_map(const Formula& formula, int64_t group, DType dtype);

}  // namespace gnn::detail
