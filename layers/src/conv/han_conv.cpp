#include <gnn/layers/conv/han_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/sparse/scatter.h>

#include "heads.h"
#include "typed.h"

namespace gnn {
namespace {

using namespace conv;

/// [E, heads]: the dot products of the node at each edge's target with its relation's vectors,
/// [relations, heads, width].
Tensor scores_at_targets(const RelationRows& rows, const Tensor& x, const Tensor& vectors) {
  return upcast(rows.matmul(rows.from_nodes(x), vectors.unsqueeze(-1)))[rows.edge_index().target()];
}

}  // namespace

HANConv::HANConv(const TypeChannels& in_channels, int64_t out_channels, const Metadata& metadata,
                 const Options& options)
    : k_lin(add<Linear>("k_lin", require_positive("HANConv", "out_channels", out_channels),
                        out_channels)),
      q(add_parameter("q", glorot_init({1, out_channels}))),
      metadata_(checked_metadata("HANConv", metadata)),
      options_(options) {
  require_fraction("HANConv", "dropout", options.dropout);
  const Shape shape = {1, options.heads, channels_of_head("HANConv", out_channels, options.heads)};
  for (const std::string& type : metadata.node_types)
    proj_[type] = &add<Linear>("proj." + type, in_channels.of("HANConv", type), out_channels);
  for (const EdgeType& relation : metadata.edge_types) {
    lin_src_.push_back(add_parameter("lin_src." + to_string(relation), glorot_init(shape)));
    lin_dst_.push_back(add_parameter("lin_dst." + to_string(relation), glorot_init(shape)));
  }
}

TensorDict HANConv::forward(const TensorDict& x, const EdgeIndexDict& edges) const {
  return run(x, edges, false).out;
}

HANConv::Weighted HANConv::forward_with_attention(const TensorDict& x,
                                                  const EdgeIndexDict& edges) const {
  return run(x, edges, true);
}

HANConv::Weighted HANConv::run(const TensorDict& x, const EdgeIndexDict& edges,
                               bool with_weights) const {
  const GivenRelations given("HANConv", metadata_, x, edges);
  Weighted result;
  for (const auto& [type, features] : x) {
    require_channels("HANConv, for '" + type + "'", features, proj_.at(type)->in_channels());
    result.out[type] = proj_.at(type)->forward(features);
  }
  if (given.types.empty()) return result;

  const JoinedRelations joined = join_relations(edges, given.types);
  const int64_t relations = std::ssize(given.types);
  const RelationRows receivers(joined.edge_index, joined.edge_type, relations);
  const RelationRows senders(joined.edge_index.reversed(), joined.edge_type, relations);
  const Tensor sources = joined.join_sources(result.out);
  const AttentionTerms terms{
      .values = split_heads(sources, options_.heads),
      .of_edges =
          scores_at_targets(senders, sources, given.joined(lin_src_)) +
          scores_at_targets(receivers, joined.join_targets(result.out), given.joined(lin_dst_)),
      .negative_slope = options_.negative_slope};
  const Tensor z =
      relu(flatten(attend(receivers.edge_index(), terms, {.dropout = options_.dropout}).out, 1));

  // A node that a relation misses has z = 0, and needs no row: its score is the same in every
  // relation, so it can be taken off all scores without changing their softmax.
  const Tensor scores = sum((tanh(upcast(k_lin(z))) - tanh(upcast(k_lin.bias))) * upcast(q), 1);
  const Tensor means = scatter(scores, receivers.relation(), {.dim_size = relations}) /
                       clamp(joined.target_count_of_relation, 1).to(scores.dtype());
  const Tensor weights = scatter_softmax(means, joined.target_type_of_relation,
                                         {.dim_size = std::ssize(joined.target_types)});
  const Tensor weighted = z * weights[receivers.relation()].unsqueeze(1).to(z.dtype());
  for (auto& [type, rows] : joined.split_targets(receivers.to_nodes(weighted)))
    result.out[type] = rows;
  for (int64_t t = 0; with_weights && t < std::ssize(joined.target_types); ++t)
    result.semantic_attention[joined.target_types[t]] =
        weights[joined.target_type_of_relation == t];
  return result;
}

}  // namespace gnn
