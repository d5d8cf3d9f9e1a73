#pragma once

#include <gnn/datasets/related_tables.h>

namespace gnn::pipeline {

struct GraphAsTablesOptions {
  /// What errors and notes call the graph.
  std::string name;
  /// The column of the edges that holds their ratings.
  std::optional<std::string> label = {};
  /// By default a graph is two-sided if no node is both a source and a target.
  std::optional<bool> is_two_sided = {};
};

/// One graph as one relation: within the table "node", or from the table "source" to the table
/// "target". The nodes get the ids that the file has for them, with no prefix.
RelatedTables graph_as_tables(GraphDataset dataset, const GraphAsTablesOptions& options);

}  // namespace gnn::pipeline
