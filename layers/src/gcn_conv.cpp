#include <gnn/layers/gcn_conv.h>
#include <gnn/layers/gcn_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>

#include "gnn/src/core/tensor_impl.h"

namespace gnn {

GCNConv::GCNConv(int64_t in_channels, int64_t out_channels, const GCNConvOptions& options)
    : MessagePassing({options.aggr, options.flow}),
      lin(add<Linear>("lin", in_channels, out_channels,
                      LinearOptions{.bias = false, .weight_initializer = WeightInit::Glorot})),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      options_(options) {
  GNN_CHECK(options.normalize || !options.add_self_loops.value_or(false), "GCNConv",
            "add_self_loops needs normalize; without it, add the loops to the graph yourself");
}

Tensor GCNConv::forward(const Features& x, const EdgeIndex& edges,
                        const Tensor& edge_weight) const {
  const Tensor weight = lin.weight;
  const int64_t senders =
      options_.flow == Flow::SourceToTarget ? edges.num_sources() : edges.num_targets();
  GNN_CHECK(x.shape() == (Shape{senders, weight.size(1)}), "GCNConv",
            "needs features [{}, {}], a row for each node, got {}", senders, weight.size(1),
            to_string(x.shape()));
  GNN_CHECK(!edge_weight.defined() || edge_weight.shape() == Shape{edges.num_edges()}, "GCNConv",
            "needs one weight for each of the {} edges, got {}", edges.num_edges(),
            detail::describe(edge_weight));
  const WeightedEdges graph =
      options_.normalize
          ? gcn_norm(edges, edge_weight,
                     {options_.improved, options_.add_self_loops.value_or(true), options_.flow})
          : WeightedEdges{edges, edge_weight};
  const auto aggregate = [&](const Tensor& h) {
    return propagate(graph.edge_index, [&](const Edges& e) {
      return graph.edge_attr.defined() ? e.source(h) * e.edge(graph.edge_attr) : e.source(h);
    });
  };

  // Sums commute with the weight, so the narrower side is the one that crosses the edges.
  const bool commutes = options_.aggr == Reduce::Sum || options_.aggr == Reduce::Mean;
  if (commutes && !x.is_sparse() && weight.size(1) <= weight.size(0))
    return linear(aggregate(x), weight, bias);
  Tensor out = aggregate(lin(x));
  return bias.defined() ? out + bias.data().to(out.dtype()) : out;
}

}  // namespace gnn
