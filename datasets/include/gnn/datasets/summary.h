#pragma once

#include <gnn/datasets/graph_dataset.h>

namespace gnn {

struct DegreeSummary {
  int64_t min = 0, median = 0, max = 0;
  double mean = 0;
};

struct GraphSummary {
  DegreeSummary in_degree, out_degree;
  /// Nodes with no edge to or from another node.
  int64_t isolated_nodes = 0;
  int64_t self_loops = 0;
  /// Edges that repeat an earlier one.
  int64_t duplicate_edges = 0;
  bool is_undirected = true;
  /// Empty unless the task is classification.
  std::vector<int64_t> class_counts;
  /// Nodes, or graphs.
  int64_t unlabelled_count = 0, train_count = 0, val_count = 0, test_count = 0;
};

GraphSummary summarize(const GraphDataset& dataset);

}  // namespace gnn
