#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/layers/conv/sg_conv.h>

#include "neighbours.h"

namespace gnn {

using namespace conv;

SGConv::SGConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("SGConv", options.aggr, options.flow)),
      lin(add<Linear>("lin", in_channels, out_channels, {.bias = options.bias})),
      options_(options) {
  require(options.K >= 0, "SGConv", "K must not be negative, got {}", options.K);
}

Tensor SGConv::forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight) const {
  require_rows("SGConv", x, edges.num_nodes(), lin.in_channels());
  require_edge_weights("SGConv", edges, edge_weight);
  lin.materialize(x.size(1));
  const WeightedEdges graph =
      gcn_norm(edges, edge_weight, {false, options_.add_self_loops, flow(), x.dtype()});
  const auto spread = [&](Tensor h) {
    for (int64_t hop = 0; hop < options_.K; ++hop) h = aggregate_neighbours(*this, graph, h);
    return h;
  };
  if (!aggr().is_linear() || !projects_first(x, lin.weight)) return lin(spread(x));
  return plus_bias(spread(linear(x, lin.weight)), lin.bias);
}

}  // namespace gnn
