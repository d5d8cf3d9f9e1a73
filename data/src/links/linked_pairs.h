#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn::detail {

/// The distinct pairs of nodes that a graph links. Unless it is `bipartite`, an edge and its
/// reverse are one pair. This is unique() of the edges' keys, in much less memory.
class LinkedPairs {
 public:
  LinkedPairs(const EdgeIndex& edges, bool bipartite);

  int64_t size() const { return keys_.numel(); }
  /// int32, on the edges' device: the pair of each edge.
  const Tensor& of_edges() const { return of_edges_; }
  /// int64, on the same device: the pair of each of other edges between these nodes, or -1.
  Tensor find(const EdgeIndex& others) const;

 private:
  bool bipartite_;
  /// As pair_keys gives them, ascending.
  Tensor keys_;
  Tensor of_edges_;
};

}  // namespace gnn::detail
