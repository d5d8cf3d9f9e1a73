#include <gnn/core/guards.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/ops/factories.h>

#include "neighbours.h"

namespace gnn {

using namespace conv;

GCNConv::GCNConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("GCNConv", options.aggr, options.flow)),
      lin(add<Linear>("lin", in_channels, out_channels, kGlorotWithoutBias)),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      options_(options) {
  require(options.normalize || !options.add_self_loops.value_or(false), "GCNConv",
          "add_self_loops needs normalize; without it, add the loops to the graph yourself");
}

Tensor GCNConv::forward(const Features& x, const EdgeIndex& edges,
                        const Tensor& edge_weight) const {
  require_rows("GCNConv", x, oriented(edges).num_sources(), lin.in_channels());
  require_edge_weights("GCNConv", edges, edge_weight);
  lin.materialize(x.size(1));
  const bool improved =
      options_.improved && (edge_weight.defined() || options_.improves_unweighted);
  const WeightedEdges graph =
      options_.normalize
          ? gcn_norm(edges, edge_weight,
                     {improved, options_.add_self_loops.value_or(true), flow(), x.dtype()})
          : WeightedEdges{edges, edge_weight};
  // Summed before the product and with no normalisation, a hub's features may overflow fp16.
  const bool may_overflow = !options_.normalize && autocast_type(x.dtype()) == DType::Float16;
  if (aggr().is_linear() && !may_overflow) {
    return project_neighbours(*this, graph, x, lin.weight, bias);
  }
  return plus_bias(aggregate_neighbours(*this, graph, lin(x)), bias);
}

}  // namespace gnn
