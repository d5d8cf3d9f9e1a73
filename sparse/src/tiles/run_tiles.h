#pragma once

#include "sparse/internal/expression_graph.h"

namespace gnn::detail::expr {

/// evaluate(), with no gradient.
std::vector<Tensor> run_tiles(const Domain& domain, const std::vector<Result>& results);

}  // namespace gnn::detail::expr
