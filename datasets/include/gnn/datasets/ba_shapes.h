#pragma once

#include <gnn/data/data.h>

namespace gnn {

struct BAShapesOptions {
  /// Of the Barabási–Albert graph, in which each new node links to `links` earlier ones.
  int64_t nodes = 300, links = 5;
  /// Each hangs by one link on a node of its own.
  int64_t houses = 80;
  uint64_t seed = 0;
};

/// A graph with planted motifs, to test explanations on: houses of five nodes, which come last. `y`
/// is 0 outside the houses, 1 under a roof, 2 on a floor and 3 at a roof's top. The bool
/// `edge("edge_mask")` marks the houses' edges. It is undirected, and has no features and no masks.
/// From Ying et al., "GNNExplainer" (2019).
Data ba_shapes(const BAShapesOptions& options = {});

}  // namespace gnn
