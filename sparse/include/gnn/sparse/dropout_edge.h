#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

struct DropoutEdgeOptions {
  /// Drops or keeps together all edges between two nodes, so an undirected graph stays so.
  bool force_undirected = false;
  bool training = true;
};

struct KeptEdges {
  EdgeIndex edge_index;
  Tensor edge_id;  ///< each one's number in the graph given: take `edge_attr[edge_id]`
};

/// Drops each edge with probability `p`. The others keep their order.
KeptEdges dropout_edge(const EdgeIndex& edges, double p = 0.5,
                       const DropoutEdgeOptions& options = {});

}  // namespace gnn
