#include <gnn/core/require.h>
#include <gnn/layers/checks.h>
#include <gnn/models/linkx.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/in_place.h>

#include <cmath>

namespace gnn {
namespace {

std::vector<int64_t> linkx_widths(int64_t in, int64_t hidden, int64_t out, int64_t layers) {
  std::vector<int64_t> widths(layers + 1, hidden);
  widths.front() = in;
  widths.back() = out;
  return widths;
}

}  // namespace

LINKX::SparseLinear::SparseLinear(int64_t num_nodes, int64_t out_channels)
    : weight(add_parameter(
          "weight", uniform_init({require_positive("LINKX", "num_nodes", num_nodes),
                                  require_positive("LINKX", "hidden_channels", out_channels)},
                                 1 / std::sqrt(num_nodes)))),
      bias(add_parameter("bias", uniform_init({out_channels}, 1 / std::sqrt(num_nodes)))) {}

Tensor LINKX::SparseLinear::forward(const EdgeIndex& edges, const Tensor& edge_weight) const {
  require(edges.num_sources() == weight.shape()[0], "LINKX",
          "was built for a graph of {} nodes, got one of {}", weight.shape()[0],
          edges.num_sources());
  require_edge_weights("LINKX", edges, edge_weight);
  const auto row = [&](const Edges& e) {
    return edge_weight.defined() ? e.source(weight) * e.edge(edge_weight) : e.source(weight);
  };
  return add_into(propagate(edges, row), bias);
}

LINKX::LINKX(int64_t num_nodes, int64_t in_channels, int64_t hidden_channels, int64_t out_channels,
             int64_t num_layers, const Options& options)
    : edge_lin(add<SparseLinear>("edge_lin", num_nodes, hidden_channels)),
      edge_norm(require_positive("LINKX", "num_edge_layers", options.num_edge_layers) > 1
                    ? &add<BatchNorm>("edge_norm", hidden_channels)
                    : nullptr),
      edge_mlp(edge_norm != nullptr
                   ? &add<MLP>("edge_mlp", std::vector(options.num_edge_layers, hidden_channels),
                               {.act_first = true})
                   : nullptr),
      node_mlp(add<MLP>(
          "node_mlp",
          linkx_widths(in_channels, hidden_channels, hidden_channels,
                       require_positive("LINKX", "num_node_layers", options.num_node_layers)),
          {.act_first = true})),
      cat_lin1(add<Linear>("cat_lin1", hidden_channels, hidden_channels)),
      cat_lin2(add<Linear>("cat_lin2", hidden_channels, hidden_channels)),
      final_mlp(add<MLP>("final_mlp",
                         linkx_widths(hidden_channels, hidden_channels, out_channels,
                                      require_positive("LINKX", "num_layers", num_layers)),
                         {.dropout = options.dropout, .act_first = true})) {}

Tensor LINKX::forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight) const {
  Tensor out = edge_lin.forward(edges, edge_weight);
  if (edge_mlp != nullptr) out = edge_mlp->forward(edge_norm->forward(relu(out)));
  out = add_into(cat_lin1(out), out);
  if (x.defined()) {
    require_rows("LINKX", x, edges.num_targets(), node_mlp.input_width().value_or(kAnyChannels));
    const Tensor own = node_mlp(x);
    out += add_into(cat_lin2(own), own);
  }
  return final_mlp(relu(out));
}

}  // namespace gnn
