#pragma once

#include "datasets/src/tables/roles.h"

namespace gnn::detail {

/// The table that ReadOptions::nodes names.
TextTable load_node_table(const ReadOptions& options);

/// Gives the dataset the table's columns, `x`, labels and masks. `nodes` has the node of each row.
void join_node_table(GraphDataset& dataset, TextTable& table, const Roles& roles,
                     const std::vector<int64_t>& nodes, const ReadOptions& options);

/// For a graph whose ids are the numbers from its `first_id`.
void join_node_table_by_number(GraphDataset& dataset, const ReadOptions& options);

}  // namespace gnn::detail
