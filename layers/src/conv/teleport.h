#pragma once

#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "neighbours.h"

namespace gnn::conv {

/// The edges of APPNP or GCN2Conv, whose weights carry the factor 1 - alpha.
template <class Options>
WeightedEdges damped_edges(const EdgeIndex& edges, const Tensor& edge_weight, double alpha,
                           const Options& options, DType dtype) {
  const auto [graph, weights] =
      options.normalize
          ? gcn_norm(edges, edge_weight, {false, options.add_self_loops, options.flow, dtype})
          : WeightedEdges{edges, edge_weight};
  const DType wide = promote_types(dtype, DType::Float32);
  if (weights.defined())
    return {graph, weights.to(promote_types(weights.dtype(), wide)) * (1 - alpha)};
  return {graph, full({graph.num_edges()}, 1 - alpha, wide, graph.device())};
}

}  // namespace gnn::conv
