#include "neighbours.h"

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/matmul.h>

namespace gnn::conv {

Tensor aggregate_neighbours(const MessagePassing& layer, const WeightedEdges& graph,
                            const Tensor& x) {
  return layer.propagate(graph.edge_index, [&](const Edges& e) {
    return graph.edge_attr.defined() ? e.source(x) * e.edge(graph.edge_attr) : e.source(x);
  });
}

bool projects_first(const Features& x, const Tensor& weight) {
  return x.is_sparse() || weight.size(0) < weight.size(1);
}

Tensor project_neighbours(const MessagePassing& layer, const WeightedEdges& graph,
                          const Features& x, const Tensor& weight, const Tensor& bias) {
  // At equal sizes a first product saves only `x`, which is held anyway. That costs a constant `x`
  // one more sparse product in backward, but training and evaluation must agree to the bit.
  const bool spares_memory = weight.size(0) == weight.size(1) &&
                             graph.edge_index.num_sources() == graph.edge_index.num_targets();
  if (layer.aggr().is_linear() && (projects_first(x, weight) || spares_memory)) {
    const EpilogueGuard epilogues;
    // Cast first, since any kernel in between would keep the bias out of the aggregation.
    const Tensor projected = linear(x, weight),
                 own = bias.defined() ? bias.to(projected.dtype()) : bias;
    return plus_bias(aggregate_neighbours(layer, graph, projected), own);
  }
  return linear(aggregate_neighbours(layer, graph, x), weight, bias);
}

Tensor neighbours_and_root(const MessagePassing& layer, const WeightedEdges& graph,
                           const FeaturePair& x, const Linear& neighbours, const Linear* root) {
  neighbours.materialize(layer.aggr().out_channels(x.senders.size(1)));
  if (root == nullptr || !x.receivers.defined()) {
    return project_neighbours(layer, graph, x.senders, neighbours.weight, neighbours.bias);
  }
  root->materialize(x.receivers.size(1));
  const EpilogueGuard epilogues;
  // The root's product adds the bias at no cost.
  Tensor received = project_neighbours(layer, graph, x.senders, neighbours.weight, {});
  return add_into(std::move(received), linear(x.receivers, root->weight, neighbours.bias));
}

Tensor plus_bias(Tensor x, const Tensor& bias) {
  if (!bias.defined()) return x;
  const Tensor cast = bias.to(x.dtype());
  return add_into(std::move(x), cast);
}

}  // namespace gnn::conv
