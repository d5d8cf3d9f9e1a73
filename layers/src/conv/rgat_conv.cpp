#include <gnn/indexing/count.h>
#include <gnn/layers/conv/rgat_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/sparse/scatter.h>

#include "heads.h"
#include "neighbours.h"
#include "typed.h"

namespace gnn {
namespace {

using namespace conv;

constexpr const char* kRgatName = "RGATConv";

bool is_additive(const RGATConvOptions& options) {
  return options.attention_mode == "additive-self-attention";
}

RGATConvOptions checked_rgat(int64_t out_channels, const RGATConvOptions& options) {
  const std::string &mod = options.mod, &mechanism = options.attention_mechanism;
  require(mod.empty() || mod == "additive" || mod == "scaled" || mod == "f-additive" ||
              mod == "f-scaled",
          kRgatName, "mod must be additive, scaled, f-additive or f-scaled, got '{}'", mod);
  require(mechanism == "across-relation" || mechanism == "within-relation", kRgatName,
          "attention_mechanism must be across-relation or within-relation, got '{}'", mechanism);
  require(
      is_additive(options) || options.attention_mode == "multiplicative-self-attention", kRgatName,
      "attention_mode must be additive-self-attention or multiplicative-self-attention, got '{}'",
      options.attention_mode);
  require(require_positive(kRgatName, "dim", options.dim) == 1 || !is_additive(options), kRgatName,
          "a dim of {} needs multiplicative-self-attention", options.dim);
  require(mod.empty() || options.dropout == 0, kRgatName, "takes a mod or dropout, not both");
  return checked_attention(kRgatName, out_channels, options);
}

Tensor score_kernel(int64_t out_channels, const RGATConvOptions& options) {
  return glorot_init({options.heads * out_channels, options.heads * options.dim});
}

}  // namespace

RGATConv::RGATConv(int64_t in_channels, int64_t out_channels, int64_t num_relations,
                   const Options& options)
    : in_channels_(in_channels),
      out_channels_(out_channels),
      num_relations_(require_positive(kRgatName, "num_relations", num_relations)),
      options_(checked_rgat(out_channels, options)),
      q(add_parameter("q", score_kernel(out_channels, options))),
      k(add_parameter("k", score_kernel(out_channels, options))),
      bias(options.bias ? add_parameter("bias", zeros({(options.concat ? options.heads : 1) *
                                                       options.dim * out_channels}))
                        : Parameter()),
      lin_edge(options.edge_dim ? &add<Linear>("lin_edge", *options.edge_dim,
                                               options.heads * out_channels, kGlorotWithoutBias)
                                : nullptr),
      e(options.edge_dim ? add_parameter("e", score_kernel(out_channels, options)) : Parameter()),
      att(options.num_bases
              ? add_parameter("att",
                              glorot_init({num_relations, require_positive(kRgatName, "num_bases",
                                                                           *options.num_bases)}))
              : Parameter()),
      weight(add_parameter(options.num_bases ? "basis" : "weight",
                           glorot_init(relation_weight_shape(
                               kRgatName, in_channels, options.heads * out_channels, num_relations,
                               options.num_bases, options.num_blocks)))),
      w(add_parameter("w", ones({out_channels}))),
      l1(add_parameter("l1", ones({1, out_channels}))),
      b1(add_parameter("b1", zeros({1, out_channels}))),
      l2(add_parameter("l2", ones({out_channels, out_channels}) / out_channels)),
      b2(add_parameter("b2", zeros({1, out_channels}))) {}

Attended RGATConv::forward_with_attention(const Tensor& x, const EdgeIndex& edges,
                                          const Tensor& edge_type, const Tensor& edge_attr) const {
  require_pair(kRgatName, x, edges, in_channels_, Receivers::Needed);
  require_edge_types(kRgatName, edges, edge_type);
  const Tensor attr = edge_attr.defined()
                          ? require_edge_features(kRgatName, edges, edge_attr, options_.edge_dim)
                          : edge_attr;
  // A node is multiplied once for each relation in which it sends, and in which it receives.
  const RelationRows senders(edges.reversed(), edge_type, num_relations_);
  const RelationRows receivers(edges, edge_type, num_relations_);
  const Tensor matrices = combine_bases(weight, att);
  const Tensor values = senders.matmul(senders.from_nodes(x), matrices);
  const Tensor queries = matmul(receivers.matmul(receivers.from_nodes(x), matrices), q);
  const Tensor logits = scores(upcast(queries)[receivers.edge_index().target()],
                               upcast(matmul(values, k))[senders.edge_index().target()], attr);
  const Edges sharing(options_.attention_mechanism == "within-relation" ? receivers.edge_index()
                                                                        : edges);
  const Tensor weights = sharing.softmax(sharing.edge(logits));

  const Tensor heads =
      weighted_sum(split_heads(values, options_.heads), senders.edge_index().reversed(), weights)
          .reshape({x.size(0), options_.heads, options_.dim * out_channels_});
  return {plus_bias(merge_heads(heads, options_.concat), bias), edges, weights};
}

Tensor RGATConv::scores(const Tensor& of_targets, const Tensor& of_sources,
                        const Tensor& edge_attr) const {
  const Tensor of_edges =
      edge_attr.defined() ? matmul(edge_attr, matmul(lin_edge->weight.data().t(), e)) : Tensor();
  if (!is_additive(options_))
    return of_edges.defined() ? of_targets * of_sources * of_edges : of_targets * of_sources;
  return leaky_relu(
      of_edges.defined() ? of_targets + of_sources + of_edges : of_targets + of_sources,
      options_.negative_slope);
}

// [N, heads * dim, out].
Tensor RGATConv::weighted_sum(const Tensor& values, const EdgeIndex& edges,
                              const Tensor& weights) const {
  const std::string& mod = options_.mod;
  const Tensor sent = options_.dim > 1 ? repeat_interleave(values, options_.dim, 1) : values;
  const Tensor factors = mod == "f-additive" ? where(weights > 0, weights + 1, weights)
                                             : dropout(weights, options_.dropout, training());
  Tensor out =
      propagate(edges, [&](const Edges& on) { return on.source(sent) * on.edge(factors); });
  if (mod == "additive")
    return out + aggregate_neighbours(*this, {edges}, sent) * w.data().to(out.dtype());
  if (mod != "scaled" && mod != "f-scaled") return out;
  Tensor scale = scatter(ones({edges.num_edges(), 1}, weights.dtype(), edges.device()),
                         edges.target(), {.dim_size = edges.num_targets()});
  if (mod == "scaled") scale = matmul(relu(scale * l1.data() + b1.data()), upcast(l2)) + b2.data();
  return (out * scale.unsqueeze(1)).to(out.dtype());
}

}  // namespace gnn
