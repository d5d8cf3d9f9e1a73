#include <gnn/layers/conv/gated_graph_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/shift.h>

#include <cmath>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

GatedGraphConv::GatedGraphConv(int64_t out_channels, int64_t num_layers, const Options& options)
    : MessagePassing(one_aggregation("GatedGraphConv", options.aggr, options.flow)),
      rnn(add<GRUCell>("rnn", require_positive("GatedGraphConv", "out_channels", out_channels),
                       out_channels, {.bias = options.bias})),
      weight(add_parameter(
          "weight", uniform_init({require_positive("GatedGraphConv", "num_layers", num_layers),
                                  out_channels, out_channels},
                                 1 / std::sqrt(out_channels)))) {}

Tensor GatedGraphConv::forward(const Tensor& x, const EdgeIndex& edges,
                               const Tensor& edge_weight) const {
  require_rows("GatedGraphConv", x, edges.num_nodes(), kAnyChannels);
  require_edge_weights("GatedGraphConv", edges, edge_weight);
  const int64_t out = weight.shape()[1];
  require(x.size(1) <= out, "GatedGraphConv", "takes at most out_channels, {}, features, got {}",
          out, x.size(1));
  Tensor h = x.size(1) < out ? pad(x, {0, out - x.size(1)}) : x;
  for (const Tensor& layer : unbind(weight))
    h = rnn(aggregate_neighbours(*this, {edges, edge_weight}, matmul(h, layer)), h);
  return h;
}

}  // namespace gnn
