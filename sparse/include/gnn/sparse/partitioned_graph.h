#pragma once

#include <gnn/ranks/parts.h>
#include <gnn/sparse/edge_index.h>

namespace gnn {

/// What one rank holds of a graph: integer vectors on the host, in any order, with the whole
/// graph's ids. All ranks together have each node, and each edge, once.
struct GraphPart {
  /// The nodes that this rank owns.
  Tensor nodes;
  /// The edges that end at those nodes, and the place of each among the whole graph's edges.
  Tensor sources, targets, edge_ids;
  /// The sources that other ranks own, each once, and the rank that owns each.
  Tensor halo, halo_owners;
};

/// This rank's part of a graph that it holds whole. `owners` has the rank of each node.
GraphPart own_part(const EdgeIndex& whole, const Tensor& owners);

/// A graph that the ranks have divided. Layers take its edge_index() as they take the whole
/// graph's, with dense features that are parts. The limit of 2^31 - 1 nodes and edges holds for
/// each rank.
///
///     const gnn::PartitionedGraph graph(part);
///     model.forward(graph.node_part(own_features), graph.edge_index());
class PartitionedGraph {
 public:
  /// Every rank calls it.
  explicit PartitionedGraph(const GraphPart& part);

  /// It has the whole graph's numbers of nodes and edges, and moves with to(device).
  const EdgeIndex& edge_index() const { return edge_index_; }

  /// Makes a part of a row for each of GraphPart::nodes, with no copy. Undefined stays undefined.
  Tensor node_part(const Tensor& rows) const;
  /// The same for a row for each of GraphPart::edge_ids. It copies them into an order of its own.
  Tensor edge_part(const Tensor& rows) const;

 private:
  EdgeIndex edge_index_;
  Tensor edge_order_;
};

bool is_partitioned(const EdgeIndex& edges);

}  // namespace gnn
