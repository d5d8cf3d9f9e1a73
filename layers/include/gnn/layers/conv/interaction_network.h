#pragma once

#include <gnn/layers/feature_layer.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct InteractionNetworkOptions {
  /// One or several.
  Aggregation aggr = Reduce::Sum;
  /// Adds the old node and edge features to the new ones.
  bool residual = false;
  Flow flow = Flow::SourceToTarget;
};

struct NodesAndEdges {
  Tensor x, edge_attr;
};

/// Battaglia et al.'s interaction network, which updates edges and then nodes:
///
///     e'_ji = edge_nn([x_i, x_j, e_ji]);    x'_i = node_nn([x_i, sum_j e'_ji])
///
/// x: [N, in];  edge_attr: [E, F].
class InteractionNetwork : public MessagePassing, public Callable<InteractionNetwork> {
 public:
  using Options = InteractionNetworkOptions;
  InteractionNetwork(const FeatureLayerPtr& edge_network, const FeatureLayerPtr& node_network,
                     const Options& options = {});

  /// With no `edge_attr`, edge_nn takes [x_i, x_j].
  NodesAndEdges forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr) const;
  /// With no edge features in or out. Before a sum or a mean, nothing is then stored for the edges.
  Tensor forward(const Tensor& x, const EdgeIndex& edges) const;

  FeatureLayer& edge_nn;
  FeatureLayer& node_nn;

 private:
  Message message(const Edges& e, const Tensor& x, const Tensor& edge_attr) const;
  Tensor update(const Tensor& x, const Tensor& aggregated) const;
  Message with_residual(const Tensor& old, const Message& updated) const;

  bool residual_;
};

}  // namespace gnn
