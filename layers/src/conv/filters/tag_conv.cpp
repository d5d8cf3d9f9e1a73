#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/layers/conv/tag_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

TAGConv::TAGConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("TAGConv", options.aggr, options.flow)),
      normalize_(options.normalize) {
  require(options.K >= 0, "TAGConv", "K must not be negative, got {}", options.K);
  for (int64_t k = 0; k <= options.K; ++k) {
    lins.push_back(
        &add<Linear>("lins." + std::to_string(k), in_channels, out_channels, {.bias = false}));
  }
  if (options.bias) bias = add_parameter("bias", zeros({out_channels}));
}

Tensor TAGConv::forward(const Features& x, const EdgeIndex& edges,
                        const Tensor& edge_weight) const {
  require_rows("TAGConv", x, edges.num_nodes(), lins[0]->in_channels());
  require_edge_weights("TAGConv", edges, edge_weight);
  const WeightedEdges graph = normalize_
                                  ? gcn_norm(edges, edge_weight, {false, false, flow(), x.dtype()})
                                  : WeightedEdges{edges, edge_weight};
  lins[0]->materialize(x.size(1));
  if (aggr().is_linear() && projects_first(x, lins[0]->weight)) {
    // By Horner's rule, only the narrow results cross the edges.
    Tensor out = lins.back()->forward(x);
    for (int64_t k = std::ssize(lins) - 2; k >= 0; --k)
      out = aggregate_neighbours(*this, graph, out) + lins[k]->forward(x);
    return plus_bias(std::move(out), bias);
  }
  Tensor h = x, out = linear(h, lins[0]->weight, bias);
  for (size_t k = 1; k < lins.size(); ++k) {
    h = aggregate_neighbours(*this, graph, h);
    out += lins[k]->forward(h);
  }
  return out;
}

}  // namespace gnn
