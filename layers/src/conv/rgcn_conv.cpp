#include <gnn/indexing/count.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/conv/rgcn_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/products.h>

#include "neighbours.h"
#include "typed.h"

namespace gnn {
namespace {

using namespace conv;

void require_node_ids(const Features& x, int64_t nodes, int64_t limit) {
  require(!x.is_sparse() && is_integer(x.dtype()) && x.shape() == Shape{nodes}, "RGCNConv",
          "needs an integer id for each of {} nodes, got {} {}", nodes, to_string(x.dtype()),
          x.shape());
  const Tensor ids = x;
  require(all((ids >= 0) & (ids < limit)).item<bool>(), "RGCNConv",
          "the ids of nodes must lie in [0, {}), as in_channels says", limit);
}

}  // namespace

RGCNConv::RGCNConv(const ChannelPair& in_channels, int64_t out_channels, int64_t num_relations,
                   const Options& options)
    : MessagePassing(one_aggregation("RGCNConv", options.aggr, options.flow)),
      weight(add_parameter("weight", glorot_init(relation_weight_shape(
                                         "RGCNConv", in_channels.senders, out_channels,
                                         num_relations, options.num_bases, options.num_blocks)))),
      comp(options.num_bases
               ? add_parameter("comp", glorot_init({num_relations, *options.num_bases}))
               : Parameter()),
      root(options.root_weight
               ? add_parameter("root", glorot_init({require_positive("RGCNConv", "in_channels",
                                                                     in_channels.receivers),
                                                    out_channels}))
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
  const bool has_ids = x.senders.defined() && is_integer(x.senders.dtype());
  if (has_ids) {
    require_node_ids(x.senders, graph.num_sources(), in_channels_.senders);
    if (x.receivers.defined())
      require_node_ids(x.receivers, graph.num_targets(), in_channels_.receivers);
  } else {
    require_pair("RGCNConv", x, graph, in_channels_, Receivers::Optional);
  }
  require_edge_types("RGCNConv", edges, edge_type);
  const Tensor out =
      has_ids ? from_ids(x.senders, graph, edge_type) : from_features(x.senders, graph, edge_type);
  if (!root.defined() || !x.receivers.defined()) return plus_bias(out, bias);
  if (has_ids) return plus_bias(out + root[x.receivers].to(out.dtype()), bias);
  return out + linear(x.receivers, root.data().t(), bias);
}

Tensor RGCNConv::forward(const EdgeIndex& edges, const Tensor& edge_type) const {
  const EdgeIndex graph = oriented(edges);
  require(
      graph.num_sources() == in_channels_.senders && graph.num_targets() == in_channels_.receivers,
      "RGCNConv", "with no features, in_channels must be the number of nodes, {}, and is {}",
      graph.num_sources(), in_channels_.senders);
  return forward(
      {arange(graph.num_sources(), graph.device()), arange(graph.num_targets(), graph.device())},
      edges, edge_type);
}

Tensor RGCNConv::from_features(const Tensor& x, const EdgeIndex& graph,
                               const Tensor& edge_type) const {
  const Tensor weights = combine_bases(weight, comp);
  if (aggr().is_linear() && weights.dim() == 3) {
    const bool is_mean = aggr().parts()[0].kind == Aggregation::Kind::Mean;
    return relation_matmul(x, graph, edge_type, weights, is_mean ? Reduce::Mean : Reduce::Sum);
  }
  const RelationRows rows(graph, edge_type, num_relations_);
  // Orienting twice leaves the edges as they are.
  return rows.to_nodes(
      rows.matmul(aggregate_neighbours(*this, {oriented(rows.edge_index())}, x), weights));
}

// An edge's message is a row of its relation's matrix. From bases, only the rows in use are made.
Tensor RGCNConv::from_ids(const Tensor& ids, const EdgeIndex& graph,
                          const Tensor& edge_type) const {
  require(weight.shape().size() == 3, "RGCNConv", "num_blocks needs floating features");
  const RelationRows rows(graph, edge_type, num_relations_);
  const int64_t in = in_channels_.senders;
  Tensor table = flatten(weight, 0, 1);
  Tensor sent = edge_type.to(DType::Int64) * in + ids.to(DType::Int64)[graph.source()];
  if (comp.defined()) {
    const Unique used = unique(sent);
    const int64_t count = used.values.numel(), bases = weight.shape()[0];
    const Device device = graph.device();
    const Tensor columns = remainder(used.values, in).unsqueeze(1) + arange(bases, device) * in;
    table = matmul(
        SparseMatrix::from_coo(repeat_interleave(arange(count, device), bases), flatten(columns),
                               flatten(comp[floor_divide(used.values, in)]), count, table.size(0)),
        table);
    sent = used.inverse;
  }
  const EdgeIndex messages(stack({sent, rows.edge_index().target()}), table.size(0), rows.size());
  return rows.to_nodes(aggregate_neighbours(*this, {oriented(messages)}, table));
}

}  // namespace gnn
