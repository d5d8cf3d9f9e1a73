#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

// The edges that these return are computed once and cached with the graph. In a bipartite graph, a
// loop joins the nodes that have the same number on both sides.

/// Appends a loop for every node, whether it has one or not, with `fill_value` as its values.
WeightedEdges add_self_loops(const EdgeIndex& edges, const Tensor& edge_attr = {},
                             double fill_value = 1);

/// Leaves every node with exactly one loop, placed after the other edges. A loop that was there
/// keeps its values (the last one's, if there were several); a new one gets `fill_value`.
WeightedEdges add_remaining_self_loops(const EdgeIndex& edges, const Tensor& edge_attr = {},
                                       double fill_value = 1);

WeightedEdges remove_self_loops(const EdgeIndex& edges, const Tensor& edge_attr = {});

bool contains_self_loops(const EdgeIndex& edges);

}  // namespace gnn
