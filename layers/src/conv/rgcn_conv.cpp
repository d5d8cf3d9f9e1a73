#include <gnn/layers/conv/rgcn_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/sparse/relations.h>
#include <gnn/sparse/scatter.h>

#include "neighbours.h"

namespace gnn {
namespace {

using namespace conv;

Shape weight_shape(const ChannelPair& in, int64_t out, int64_t relations,
                   const RGCNConvOptions& options) {
  require_positive("RGCNConv", "num_relations", relations);
  require_positive("RGCNConv", "in_channels", in.receivers);
  return {require_positive("RGCNConv", "num_bases", options.num_bases.value_or(relations)),
          require_positive("RGCNConv", "in_channels", in.senders),
          require_positive("RGCNConv", "out_channels", out)};
}

}  // namespace

RGCNConv::RGCNConv(const ChannelPair& in_channels, int64_t out_channels, int64_t num_relations,
                   const Options& options)
    : MessagePassing(one_aggregation("RGCNConv", options.aggr, options.flow)),
      weight(add_parameter(
          "weight", glorot_init(weight_shape(in_channels, out_channels, num_relations, options)))),
      comp(options.num_bases
               ? add_parameter("comp", glorot_init({num_relations, *options.num_bases}))
               : Parameter()),
      root(options.root_weight
               ? add_parameter("root", glorot_init({in_channels.receivers, out_channels}))
               : Parameter()),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      in_channels_(in_channels),
      num_relations_(num_relations) {
  require(aggr().parts()[0].kind != Aggregation::Kind::Prod, "RGCNConv",
          "cannot aggregate by mul: every relation that misses a node would add to it");
}

Tensor RGCNConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                         const Tensor& edge_type) const {
  const EdgeIndex graph = oriented(edges);
  require_pair("RGCNConv", x, graph, in_channels_, Receivers::Optional);
  require(edge_type.defined(), "RGCNConv", "needs a type for each edge");
  require(edge_type.dim() > 0 && edge_type.size(0) == edges.num_edges() &&
              edge_type.device() == edges.device(),
          "RGCNConv", "needs a row for each of the {} edges on {}, got {}", edges.num_edges(),
          edges.device(), edge_type);
  const RelationGroups groups = group_by_relation(graph, edge_type, num_relations_);

  Tensor weights = weight;
  if (comp.defined()) {
    weights = matmul(comp, flatten(weights, 1))
                  .reshape({num_relations_, weights.size(1), weights.size(2)});
  }
  // Orienting twice leaves the edges as they are.
  const Tensor gathered = aggregate_neighbours(*this, {oriented(groups.edge_index)}, x.senders);
  const Tensor out = scatter(segment_matmul(gathered, groups.ptr, weights), groups.target,
                             {.dim_size = graph.num_targets()});
  if (!root.defined() || !x.receivers.defined()) return plus_bias(out, bias);
  return out + linear(x.receivers, root.data().t(), bias);
}

}  // namespace gnn
