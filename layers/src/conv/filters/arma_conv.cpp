#include <gnn/layers/conv/arma_conv.h>
#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

ARMAConv::ARMAConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("ARMAConv", options.aggr, options.flow)), options_(options) {
  const int64_t in = require_positive("ARMAConv", "in_channels", in_channels);
  const int64_t out = require_positive("ARMAConv", "out_channels", out_channels);
  const int64_t stacks = require_positive("ARMAConv", "num_stacks", options.num_stacks);
  require_positive("ARMAConv", "num_layers", options.num_layers);
  require_fraction("ARMAConv", "dropout", options.dropout);
  const int64_t sets = options.shared_weights ? 1 : options.num_layers;
  weight = add_parameter("weight", glorot_init({std::max<int64_t>(1, sets - 1), stacks, out, out}));
  init_weight = add_parameter("init_weight", glorot_init({stacks, in, out}));
  root_weight = add_parameter("root_weight", glorot_init({sets, stacks, in, out}));
  if (options.bias) bias = add_parameter("bias", zeros({sets, stacks, 1, out}));
}

Tensor ARMAConv::forward(const Features& x, const EdgeIndex& edges,
                         const Tensor& edge_weight) const {
  require_rows("ARMAConv", x, edges.num_nodes(), init_weight.shape()[1]);
  require_edge_weights("ARMAConv", edges, edge_weight);
  const WeightedEdges graph = gcn_norm(edges, edge_weight, {false, false, flow(), x.dtype()});
  // The stacks lie side by side, and so share each product and each pass over the edges.
  const Shape stacked = {x.size(0), options_.num_stacks, init_weight.shape()[2]};
  const auto for_all_stacks = [&](const Features& rows, const Tensor& weights,
                                  const Tensor& shift) {
    return linear(rows, flatten(weights.transpose(1, 2), 0, 1), shift).reshape(stacked);
  };
  Tensor h;
  for (int64_t t = 0; t < options_.num_layers; ++t) {
    const int64_t set = options_.shared_weights ? 0 : t;
    h = t == 0 ? for_all_stacks(x, init_weight, {})
               : einsum("nki,kio->nko", {h, weight.data()[std::max<int64_t>(0, set - 1)]});
    const Tensor root =
        for_all_stacks(dropout(x, options_.dropout, training()), root_weight.data()[set],
                       bias.defined() ? flatten(bias.data()[set]) : Tensor());
    h = options_.act(aggregate_neighbours(*this, graph, h) + root);
  }
  return mean(h, 1).to(h.dtype());
}

}  // namespace gnn
