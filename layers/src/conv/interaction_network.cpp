#include <gnn/layers/checks.h>
#include <gnn/layers/conv/interaction_network.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>

namespace gnn {

constexpr const char* kName = "InteractionNetwork";

InteractionNetwork::InteractionNetwork(const FeatureLayerPtr& edge_network,
                                       const FeatureLayerPtr& node_network, const Options& options)
    : MessagePassing({options.aggr, options.flow}),
      edge_nn(adopt("edge_nn", edge_network)),
      node_nn(adopt("node_nn", node_network)),
      residual_(options.residual) {}

NodesAndEdges InteractionNetwork::forward(const Tensor& x, const EdgeIndex& edges,
                                          const Tensor& edge_attr) const {
  const Propagated out = propagate_all(edges, [&](const Edges& e) {
    const Message updated = message(e, x, edge_attr);
    return Messages{{updated}, {with_residual(edge_attr, updated)}};
  });
  return {update(x, out.aggregated[0]), out.per_edge[0]};
}

Tensor InteractionNetwork::forward(const Tensor& x, const EdgeIndex& edges) const {
  return update(x, propagate(edges, [&](const Edges& e) { return message(e, x, {}); }));
}

Message InteractionNetwork::message(const Edges& e, const Tensor& x,
                                    const Tensor& edge_attr) const {
  require_rows(kName, x, e.index().num_nodes(), kAnyChannels);
  std::vector<Message> parts = {e.target(x), e.source(x)};
  if (edge_attr.defined()) {
    parts.push_back(e.edge(require_edge_features(kName, e.index(), edge_attr, kAnyChannels)));
  }
  return edge_nn(concat(parts));
}

Tensor InteractionNetwork::update(const Tensor& x, const Tensor& aggregated) const {
  if (node_nn.fuses_on_rows())
    return with_residual(x, node_nn(concat({Message(x), Message(aggregated)})));
  return with_residual(x, Message(node_nn(cat({x.to(aggregated.dtype()), aggregated}, -1))));
}

// Under autocast, the sum keeps the wider type.
Message InteractionNetwork::with_residual(const Tensor& old, const Message& updated) const {
  if (!residual_ || !old.defined()) return updated;
  const Message before(old);
  require(before.shape() == updated.shape(), kName,
          "residual needs networks that keep the shape, but rows of {} became {}", before.shape(),
          updated.shape());
  return (before + updated).to(promote_types(old.dtype(), updated.dtype()));
}

}  // namespace gnn
