#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/layers/conv/mixhop_conv.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <algorithm>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

MixHopConv::MixHopConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("MixHopConv", options.aggr, options.flow)), options_(options) {
  require(!options.powers.empty(), "MixHopConv", "needs at least one power");
  for (const int64_t p : options.powers) {
    require(p >= 0 && std::ranges::count(options.powers, p) == 1, "MixHopConv",
            "the power {} is negative, or stands twice", p);
    lins.push_back(
        &add<Linear>("lins." + std::to_string(p), in_channels, out_channels, {.bias = false}));
  }
  if (options.bias) bias = add_parameter("bias", zeros({std::ssize(lins) * out_channels}));
}

Tensor MixHopConv::forward(const Features& x, const EdgeIndex& edges,
                           const Tensor& edge_weight) const {
  require_rows("MixHopConv", x, edges.num_nodes(), lins[0]->in_channels());
  require_edge_weights("MixHopConv", edges, edge_weight);
  const WeightedEdges graph =
      gcn_norm(edges, edge_weight, {false, options_.add_self_loops, flow(), x.dtype()});
  lins[0]->materialize(x.size(1));
  const bool is_narrowed = aggr().is_linear() && projects_first(x, lins[0]->weight);
  std::vector<Features> hops = {x};
  std::vector<Tensor> parts;
  for (const int64_t p : options_.powers) {
    const Linear& lin = *lins[parts.size()];
    while (!is_narrowed && std::ssize(hops) <= p)
      hops.emplace_back(aggregate_neighbours(*this, graph, hops.back()));
    Tensor h = lin(hops[is_narrowed ? 0 : p]);
    for (int64_t hop = 0; is_narrowed && hop < p; ++hop) h = aggregate_neighbours(*this, graph, h);
    parts.push_back(h);
  }
  return plus_bias(cat(parts, 1), bias);
}

}  // namespace gnn
