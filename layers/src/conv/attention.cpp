#include <gnn/base/choose.h>
#include <gnn/core/guards.h>
#include <gnn/layers/conv/attention.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/self_loops.h>

#include "heads.h"
#include "neighbours.h"

namespace gnn {
namespace {

using namespace conv;

constexpr Named<Reduce> kFills[] = {{"mean", Reduce::Mean}, {"sum", Reduce::Sum},
                                    {"add", Reduce::Sum},   {"max", Reduce::Max},
                                    {"min", Reduce::Min},   {"mul", Reduce::Prod}};

int64_t result_channels(int64_t out_channels, const GATOptions& options) {
  return options.concat ? options.heads * out_channels : out_channels;
}

WeightedEdges with_new_loops(const WeightedEdges& graph, const std::variant<Reduce, double>& fill) {
  const auto [edges, values] = remove_self_loops(graph.edge_index, graph.edge_attr);
  if (const double* number = std::get_if<double>(&fill)) {
    return add_self_loops(edges, values, *number);
  }
  const EdgeIndex looped = add_self_loops(edges).edge_index;
  if (!values.defined()) return {looped};
  const Tensor reduced = scatter(
      values, edges.target(), {.dim_size = edges.num_targets(), .reduce = std::get<Reduce>(fill)});
  const int64_t loops = looped.num_edges() - edges.num_edges();
  return {looped, cat({values, reduced.slice(0, 0, loops).to(values.dtype())})};
}

}  // namespace

FillValue::FillValue(const char* name) : choice_(choose("GATConv", "fill_value", name, kFills)) {}

GraphAttention::GraphAttention(const char* name, const ChannelPair& in_channels,
                               int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation(name, options.aggr, options.flow)),
      name_(name),
      in_channels_(in_channels),
      options_(checked_attention(name, out_channels, options)),
      lin_edge(options.edge_dim ? &add<Linear>("lin_edge", *options.edge_dim,
                                               options.heads * out_channels, kGlorotWithoutBias)
                                : nullptr),
      res(options.residual
              ? &add<Linear>("res", in_channels.receivers, result_channels(out_channels, options),
                             kGlorotWithoutBias)
              : nullptr),
      bias(options.bias ? add_parameter("bias", zeros({result_channels(out_channels, options)}))
                        : Parameter()) {}

Tensor GraphAttention::forward(const FeaturePair& x, const EdgeIndex& edges,
                               const Tensor& edge_attr) const {
  return run(x, edges, edge_attr, false).out;
}

Attended GraphAttention::forward_with_attention(const FeaturePair& x, const EdgeIndex& edges,
                                                const Tensor& edge_attr) const {
  return run(x, edges, edge_attr, true);
}

Attended GraphAttention::run(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr,
                             bool with_weights) const {
  require_pair(name_, x, oriented(edges), in_channels_, Receivers::Optional);
  WeightedEdges graph{edges};
  if (edge_attr.defined()) {
    graph.edge_attr = require_edge_features(name_, edges, edge_attr, options_.edge_dim);
  }
  if (options_.add_self_loops) graph = with_new_loops(graph, options_.fill_value.choice());

  const EpilogueGuard epilogues;
  const AttentionTerms terms = operands(Edges(oriented(graph.edge_index)), x, graph.edge_attr);
  // Cast first, since any kernel in between would keep the bias out of the aggregation.
  const Tensor own_bias = bias.defined() ? bias.data().to(terms.values.dtype()) : Tensor();
  Attended heads = attend(graph.edge_index, terms,
                          {.dropout = options_.dropout, .return_weights = with_weights});

  Tensor out = merge_heads(std::exchange(heads.out, {}), options_.concat);
  const bool is_residual = res != nullptr && x.receivers.defined();
  if (is_residual) res->materialize(x.receivers.size(1));
  return {is_residual ? out + linear(x.receivers, res->weight, bias)
                      : plus_bias(std::move(out), own_bias),
          graph.edge_index, heads.weights};
}

}  // namespace gnn
