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
  Tensor edge_id;  ///< each kept edge's index in the input: take `edge_attr[edge_id]`
};

/// Drops each edge with probability `p`. The others keep their order.
KeptEdges dropout_edge(const EdgeIndex& edges, double p = 0.5,
                       const DropoutEdgeOptions& options = {});

}  // namespace gnn
