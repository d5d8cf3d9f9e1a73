#pragma once

// For layers with a weight for each relation. The work and the memory follow the edges, and the
// number of kernels does not depend on the number of relations. What is sorted is kept with the
// graph, until it is asked for with other types.

#include <gnn/sparse/edge_type.h>
#include <gnn/sparse/reduce.h>

namespace gnn {

/// A row for each pair of a relation and a target that it reaches. For a row for each relation and
/// source, pass `edges.reversed()`. Some rows have no edge: they fill up the tiles of one batched
/// product.
class RelationRows {
 public:
  /// `edge_type` holds an integer below `num_relations` for each edge.
  RelationRows(const EdgeIndex& edges, const Tensor& edge_type, int64_t num_relations);

  int64_t size() const { return edge_index_.num_targets(); }
  /// The graph's edges in their order, each from its source to its row.
  const EdgeIndex& edge_index() const { return edge_index_; }
  /// int64 [size]: the relation of each row.
  const Tensor& relation() const { return relation_; }

  /// [targets, ...] to [size, ...]: each row gets its node's values, or zeros if it has no edge.
  Tensor from_nodes(const Tensor& x) const;
  /// [size, ...] to [targets, ...]: each node gets the sum of its rows.
  Tensor to_nodes(const Tensor& rows) const;
  /// Each of rows [size, in] times its relation's matrix, for weights [relations, in, out], or
  /// block-diagonal ones [relations, blocks, in / blocks, out / blocks].
  Tensor matmul(const Tensor& rows, const Tensor& weights) const;

 private:
  RelationRows() = default;

  int64_t num_relations_ = 0;
  EdgeIndex edge_index_;
  SparsePattern nodes_;
  Tensor relation_, relation_of_tile_;
};

/// out[i] = sum_r (the sum or mean over the edges j -> i of type r of x[j]) weights[r],
/// for x [sources, in] and weights [relations, in, out]. On a CPU it stores nothing for an edge or
/// a row, unless the type is float64 or a matrix has over 65,536 weights.
Tensor relation_matmul(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_type,
                       const Tensor& weights, Reduce reduce = Reduce::Sum);

/// Several relations as one graph. The nodes of `source_types` follow each other, and so do those
/// of `target_types`.
struct JoinedRelations {
  EdgeIndex edge_index;
  /// int64 [E]: the position of each edge's relation in the list.
  Tensor edge_type;
  /// In the order in which the relations name them.
  std::vector<std::string> source_types, target_types;
  std::vector<int64_t> target_counts;
  /// int64 [relations]: the position of each one's target in `target_types`, and its node count.
  Tensor target_type_of_relation, target_count_of_relation;

  /// The rows of all source types, or of all target types, as one tensor.
  Tensor join_sources(const TensorDict& x) const;
  Tensor join_targets(const TensorDict& x) const;
  /// The inverse of join_targets.
  TensorDict split_targets(const Tensor& rows) const;
};

/// `relations` names at least one of `edges`. The result is kept with the first one's graph.
JoinedRelations join_relations(const EdgeIndexDict& edges, const std::vector<EdgeType>& relations);

}  // namespace gnn
