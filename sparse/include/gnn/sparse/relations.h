#pragma once

// For layers on graphs whose edges have types.

#include <gnn/sparse/edge_index.h>

namespace gnn {

/// A group for each pair of a relation and a node that it reaches, sorted by relation and then by
/// node.
struct RelationGroups {
  /// The graph's edges in their order, each from its source to its group. Aggregating over them
  /// gives a row for each group.
  EdgeIndex edge_index;
  /// int64 and read-only: the node of each group.
  Tensor target;
  /// Relation r has the groups from ptr[r] to ptr[r + 1], as segment_matmul takes them.
  std::vector<int64_t> ptr;
};

/// `edge_type` holds an integer below `num_relations` for each edge. The result is computed once,
/// and kept with the graph until it is asked for with other types.
RelationGroups group_by_relation(const EdgeIndex& edges, const Tensor& edge_type,
                                 int64_t num_relations);

/// pyg-lib's op: multiplies the rows from ptr[s] to ptr[s + 1] of x [n, in] by weights[s], for
/// weights [segments, in, out]. `ptr` rises from 0 to n, and may repeat. The result is [n, out].
Tensor segment_matmul(const Tensor& x, const std::vector<int64_t>& ptr, const Tensor& weights);

}  // namespace gnn
