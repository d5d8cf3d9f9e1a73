#include "pipeline/src/explain/neighborhood.h"

#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/subgraph.h>

namespace gnn::pipeline {
namespace {

/// `nodes` is ascending.
Neighborhood among(const Network& network, const Data& data, const SideInputs& side,
                   const Tensor& nodes, int64_t node) {
  Data numbered = data;
  numbered.edge("e_id") = arange(data.num_edges(), nodes.device());
  Neighborhood part{&network, numbered.subgraph(nodes), {}, nodes.to_vector<int64_t>(), 0};
  part.node = std::ranges::lower_bound(part.nodes, node) - part.nodes.begin();
  if (side.edge_features.defined())
    part.side.edge_features = side.edge_features[part.data.edge("e_id")];
  return part;
}

}  // namespace

Neighborhood Neighborhood::of(const TrainedModel& model, const Data& data, const SideInputs& side,
                              int64_t node, const Tensor& whole) {
  const EdgeIndex& edges = data.edge_index;
  const EdgeIndex both_ways(cat({edges.to_tensor(), edges.reversed().to_tensor()}, 1),
                            data.num_nodes());
  // The last layer's senders need their degrees, which are one hop further.
  const int hops = static_cast<int>(model.saved().spec.architecture.layers) + 1;
  const Tensor near = k_hop_subgraph(tensor({node}).to(model.device), hops, both_ways).subset;
  Neighborhood part = among(model.network(), data, side, near, node);

  // A registered model may reach further than its layers say.
  const Tensor expected = upcast(whole[node]);
  const double rounding = is_half(whole.dtype()) || model.precision.compute.autocast ? 2e-2 : 1e-4;
  if ((amax(abs(part.output() - expected)) <= rounding * amax(abs(expected))).item<bool>())
    return part;
  return among(model.network(), data, side, arange(data.num_nodes(), model.device), node);
}

Tensor Neighborhood::output() const {
  return upcast(network->forward(Batch{data}, side).slice(0, node, node + 1));
}

Neighborhood Neighborhood::with_edges(const Tensor& mask) const {
  Neighborhood part = *this;
  const Tensor near = mask.to(data.edge_index.device());
  part.data = data.edge_subgraph(near);
  if (side.edge_features.defined()) part.side.edge_features = side.edge_features[near];
  return part;
}

}  // namespace gnn::pipeline
