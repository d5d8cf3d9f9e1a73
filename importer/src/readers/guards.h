#pragma once

#include "importer/src/graph/op_graph.h"

namespace gnn::importer {

/// Adds an assertion for one of torch.export's guards: a condition on the inputs' sizes under which
/// the graph is right, written in Python, such as "L['edge_index'].size()[1] > L['x'].size()[0]".
void add_guard(GraphBuilder& builder, const std::string& code);

}  // namespace gnn::importer
