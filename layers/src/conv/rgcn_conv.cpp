#include <gnn/layers/conv/rgcn_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/sparse/segment.h>

#include "layers/src/conv/neighbours.h"
#include "layers/src/conv/segment_matmul.h"
#include "sparse/internal/coalesce.h"

namespace gnn {
namespace {

using namespace detail;

/// The pairs of a relation and a node that it reaches, sorted by relation.
struct Inboxes {
  EdgeIndex from_senders;
  Tensor receivers;
  std::vector<int64_t> relation_bounds;
};

// Kept with the graph until it meets other types.
std::shared_ptr<const Inboxes> inboxes_of(const EdgeIndex& edges, const Groups& types) {
  const auto make = [&] {
    const SparsePattern pairs(types.index(), edges.target(), types.size(), edges.num_targets());
    const SparsePattern places = coalesced(pairs);
    return Inboxes{edges_between(edges.source().clone(), place_of_entries(pairs).clone(),
                                 edges.num_sources(), places.nnz()),
                   places.col_indices(),
                   index2ptr(places.row_indices(), types.size()).to_vector<int64_t>()};
  };
  return PatternSide::rows_of(edges.adjacency())
      .derived.get<Inboxes>("relation inboxes", edges.device(), make, types.id());
}

Shape weight_shape(const ChannelPair& in, int64_t out, int64_t relations,
                   const RGCNConvOptions& options) {
  positive("RGCNConv", "num_relations", relations);
  positive("RGCNConv", "in_channels", in.receivers);
  return {positive("RGCNConv", "num_bases", options.num_bases.value_or(relations)),
          positive("RGCNConv", "in_channels", in.senders),
          positive("RGCNConv", "out_channels", out)};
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
  GNN_CHECK(aggr().parts()[0].kind != Aggregation::Kind::Prod, "RGCNConv",
            "cannot aggregate by mul: every relation that misses a node would add to it");
}

Tensor RGCNConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                         const Tensor& edge_type) const {
  const EdgeIndex graph = oriented(edges);
  require_pair("RGCNConv", x, graph, in_channels_, Receivers::Optional);
  GNN_CHECK(edge_type.defined(), "RGCNConv", "needs a type for each edge");
  require_row_for_each_edge("RGCNConv", edges, edge_type);
  const auto inboxes =
      inboxes_of(graph, *Groups::of("RGCNConv's edge_type", edge_type, num_relations_));

  Tensor weights = weight;
  if (comp.defined()) {
    weights = matmul(comp, flatten(weights, 1)).reshape(with_rows(weights.shape(), num_relations_));
  }
  // Orienting twice leaves the edges as they are.
  const Tensor gathered = aggregate_neighbours(*this, {oriented(inboxes->from_senders)}, x.senders);
  const Tensor out = scatter(segment_matmul(gathered, weights, inboxes->relation_bounds),
                             inboxes->receivers, {.dim_size = graph.num_targets()});
  if (!root.defined() || !x.receivers.defined()) return plus_bias(out, bias);
  return out + linear(x.receivers, root.data().t(), bias);
}

}  // namespace gnn
