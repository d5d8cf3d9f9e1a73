#pragma once

#include "importer/src/graph/op_graph.h"

namespace gnn::importer {

/// Folds arithmetic on constant sizes, lets equal steps share one result, and drops all that no
/// output needs. Every op must be known.
void simplify(OpGraph& graph);

/// For each step, the values that nothing reads after it.
std::vector<std::vector<Id>> last_uses(const OpGraph& graph);

}  // namespace gnn::importer
