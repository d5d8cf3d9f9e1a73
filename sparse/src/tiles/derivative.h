#pragma once

#include "sparse/internal/expression_graph.h"

namespace gnn::detail::expr {

/// The gradient of a node's input number `input`, where `grad` is that of the node. Undefined for
/// zero.
Value input_gradient(const Value& node, int input, const Value& grad);

}  // namespace gnn::detail::expr
