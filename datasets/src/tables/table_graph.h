#pragma once

#include "datasets/src/tables/roles.h"

namespace gnn::detail {

/// The graph of an edge table and, unless it is null, a node table. It frees their text as it goes.
/// The edges that `is_undirected` marks, if it has any rows, also get their reverse.
GraphDataset graph_of_tables(TextTable& edges, TextTable* nodes, const ReadOptions& options,
                             std::vector<bool> is_undirected = {});

}  // namespace gnn::detail
