#pragma once

#include <gnn/layers/message_passing.h>
#include <gnn/sparse/self_loops.h>

namespace gnn {

struct GCNNormOptions {
  /// New loops weigh 2, not 1.
  bool improved = false;
  bool add_self_loops = true;
  Flow flow = Flow::SourceToTarget;
};

/// The edges and fp32 weights of D^-1/2 (A + I) D^-1/2, where D sums the weights that reach a node.
/// With no `edge_weight`, the result is computed once and kept with the graph.
WeightedEdges gcn_norm(const EdgeIndex& edges, const Tensor& edge_weight = {},
                       const GCNNormOptions& options = {});

}  // namespace gnn
