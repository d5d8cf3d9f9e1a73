#pragma once

#include "datasets/src/tables/roles.h"

namespace gnn::detail {

/// Sets `y`, the task and the class names from a node table's column, and returns its type.
/// `row_of_node` is -1 for a node with no row.
ColumnType set_labels_from_column(GraphDataset& dataset, const Roles& nodes, size_t column,
                                  const std::vector<int64_t>& row_of_node,
                                  const ReadOptions& options);

}  // namespace gnn::detail
