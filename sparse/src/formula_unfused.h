#pragma once

#include <gnn/core/operand.h>

#include "sparse/src/formula.h"

namespace gnn::detail {

/// One step, as an op on tensors.
Tensor apply_rule(Rule rule, const Tensor& v, const Operand& t);

/// The formula by gathers and elementwise ops: fp32 [entries, shape...], differentiable at will.
Tensor evaluate_unfused(const Formula& formula);

}  // namespace gnn::detail
