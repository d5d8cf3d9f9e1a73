#include <gnn/base/choose.h>
#include <gnn/layers/conv/eg_conv.h>
#include <gnn/layers/conv/gcn_norm.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>

#include "../neighbours.h"
#include "../typed.h"

namespace gnn {

using namespace conv;

EGConv::EGConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing({.flow = options.flow}),
      bases_lin(add<Linear>("bases_lin", in_channels,
                            channels_of_head("EGConv", out_channels, options.num_heads) *
                                require_positive("EGConv", "num_bases", options.num_bases),
                            kGlorotWithoutBias)),
      comb_lin(add<Linear>("comb_lin", in_channels,
                           options.num_heads * options.num_bases *
                               require_positive("EGConv", "the number of aggregators",
                                                std::ssize(options.aggregators)))),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      options_(options) {
  using Kind = Aggregation::Kind;
  static constexpr Named<std::optional<Kind>> kAggregators[] = {
      {"symnorm", std::nullopt}, {"sum", Kind::Sum}, {"mean", Kind::Mean}, {"min", Kind::Min},
      {"max", Kind::Max},        {"var", Kind::Var}, {"std", Kind::Std}};
  for (const std::string& name : options.aggregators)
    aggregators_.push_back(choose("EGConv", "aggregator", name, kAggregators));
}

Tensor EGConv::forward(const Features& x, const EdgeIndex& edges) const {
  using Kind = Aggregation::Kind;
  require_rows("EGConv", x, edges.num_nodes(), bases_lin.in_channels());
  const WeightedEdges graph =
      gcn_norm(edges, {}, {false, options_.add_self_loops, flow(), x.dtype()});
  const Tensor bases = bases_lin(x);
  std::vector<Tensor> parts;
  for (const std::optional<Kind>& kind : aggregators_) {
    const MessagePassing by({kind == Kind::Std ? Kind::Var : kind.value_or(Kind::Sum), flow()});
    const Tensor part =
        aggregate_neighbours(by, kind ? WeightedEdges{graph.edge_index} : graph, bases);
    // Unlike that of other layers, this deviation never falls to 0.
    parts.push_back(kind == Kind::Std ? sqrt(clamp(part, 1e-5)) : part);
  }
  const int64_t nodes = x.size(0), terms = std::ssize(parts) * options_.num_bases;
  const Tensor heads =
      matmul(comb_lin(x).reshape({nodes, options_.num_heads, terms}),
             cat(parts, 1).reshape({nodes, terms, bases.size(1) / options_.num_bases}));
  return plus_bias(flatten(heads, 1), bias);
}

}  // namespace gnn
