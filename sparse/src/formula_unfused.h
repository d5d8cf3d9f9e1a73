#pragma once

#include "sparse/src/formula.h"

namespace gnn::detail {

/// The formula by gathers and elementwise ops: fp32 [entries, shape...], differentiable at will.
Tensor evaluate_unfused(const Formula& formula);

}  // namespace gnn::detail
