#pragma once

#include <gnn/core/operand.h>

#include "sparse/internal/expression.h"

namespace gnn::detail {

/// One step, as an op on tensors.
Tensor apply_rule(Opcode opcode, const Tensor& v, const Operand& t);

/// The expression by gathers and elementwise ops: fp32 [entries, shape...], differentiable at will.
Tensor evaluate_unfused(const Expression& expression);

}  // namespace gnn::detail
