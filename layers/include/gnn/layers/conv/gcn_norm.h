#pragma once

#include <gnn/layers/message_passing.h>
#include <gnn/sparse/self_loops.h>

namespace gnn {

struct GCNNormOptions {
  /// New loops weigh 2, not 1.
  bool improved = false;
  bool add_self_loops = true;
  Flow flow = Flow::SourceToTarget;
  /// That of the features. The weights are fp32, unless this or `edge_weight` is float64.
  DType dtype = DType::Float32;
};

/// The edges and weights of D^-1/2 (A + I) D^-1/2, where D sums the weights that reach a node.
/// With no `edge_weight`, the result is computed once and kept with the graph.
WeightedEdges gcn_norm(const EdgeIndex& edges, const Tensor& edge_weight = {},
                       const GCNNormOptions& options = {});

}  // namespace gnn
