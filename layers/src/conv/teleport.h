#pragma once

#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "neighbours.h"

namespace gnn::conv {

/// The edges of APPNP or GCN2Conv. With a sum or a mean, their weights carry the factor 1 - alpha.
template <class Options>
WeightedEdges damped_edges(const EdgeIndex& edges, const Tensor& edge_weight, double alpha,
                           const Options& options, DType dtype) {
  const auto [graph, weights] =
      options.normalize
          ? gcn_norm(edges, edge_weight, {false, options.add_self_loops, options.flow, dtype})
          : WeightedEdges{edges, edge_weight};
  const double share = options.aggr.is_linear() ? 1 - alpha : 1;
  const DType wide = promote_types(dtype, DType::Float32);
  if (weights.defined()) return {graph, weights.to(promote_types(weights.dtype(), wide)) * share};
  return {graph, full({graph.num_edges()}, share, wide, graph.device())};
}

/// 1 - alpha times the aggregation over such edges.
inline Tensor damped_neighbours(const MessagePassing& layer, const WeightedEdges& graph,
                                double alpha, const Tensor& x) {
  Tensor received = aggregate_neighbours(layer, graph, x);
  if (layer.aggr().is_linear()) return received;
  return (1 - alpha) * received;
}

}  // namespace gnn::conv
