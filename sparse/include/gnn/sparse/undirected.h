#pragma once

#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/reduce.h>

namespace gnn {

/// Sorts the edges by source and then by target, and combines the values of those that repeat.
WeightedEdges coalesce(const EdgeIndex& edges, const Tensor& edge_attr = {},
                       Reduce reduce = Reduce::Sum);

/// Adds every edge's reverse, with the same values, and coalesces. As in PyG, a sum therefore
/// counts a self-loop twice, and also a pair that was given in both directions.
WeightedEdges to_undirected(const EdgeIndex& edges, const Tensor& edge_attr = {},
                            Reduce reduce = Reduce::Sum);

/// Whether each pair of nodes has as many edges one way as the other.
bool is_undirected(const EdgeIndex& edges);

}  // namespace gnn
