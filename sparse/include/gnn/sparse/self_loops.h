#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

/// Edges and a row of values for each: `auto [edges, weights] = ...`.
struct WeightedEdges {
  EdgeIndex edge_index;
  Tensor edge_attr;  ///< undefined if none was given
};

/// Leaves every node with exactly one loop, placed after the other edges. A loop that was there
/// keeps its values (the last one's, if there were several); a new one gets `fill_value`.
WeightedEdges add_remaining_self_loops(const EdgeIndex& edges, const Tensor& edge_attr = {},
                                       double fill_value = 1);

}  // namespace gnn
