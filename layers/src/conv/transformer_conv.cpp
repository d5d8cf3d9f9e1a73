#include <gnn/layers/conv/transformer_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>

#include <cmath>

#include "heads.h"

namespace gnn {
namespace {

using namespace conv;

constexpr const char* kTransformerName = "TransformerConv";

}  // namespace

TransformerConv::TransformerConv(const ChannelPair& in_channels, int64_t out_channels,
                                 const Options& options)
    : MessagePassing(one_aggregation(kTransformerName, options.aggr, options.flow)),
      options_(checked_attention(kTransformerName, out_channels, options)),
      lin_key(add<Linear>("lin_key", in_channels.senders, options.heads * out_channels,
                          {.bias = options.bias})),
      lin_query(add<Linear>("lin_query", in_channels.receivers, options.heads * out_channels,
                            {.bias = options.bias})),
      lin_value(add<Linear>("lin_value", in_channels.senders, options.heads * out_channels,
                            {.bias = options.bias})),
      lin_edge(options.edge_dim ? &add<Linear>("lin_edge", *options.edge_dim,
                                               options.heads * out_channels, {.bias = false})
                                : nullptr),
      lin_skip(add<Linear>("lin_skip", in_channels.receivers,
                           (options.concat ? options.heads : 1) * out_channels,
                           {.bias = options.bias})),
      lin_beta(options.beta
                   ? &add<Linear>("lin_beta", 3 * lin_skip.weight.shape()[0], 1, {.bias = false})
                   : nullptr) {
  require(!options.beta || options.root_weight, kTransformerName, "beta needs root_weight");
}

Attended TransformerConv::forward_with_attention(const FeaturePair& x, const EdgeIndex& edges,
                                                 const Tensor& edge_attr) const {
  require_pair(kTransformerName, x, oriented(edges),
               {lin_key.in_channels(), lin_query.in_channels()}, Receivers::Needed);
  const Tensor attr = require_edge_features(kTransformerName, edges, edge_attr, options_.edge_dim);
  const Tensor query = split_heads(lin_query(x.receivers), options_.heads);
  const Tensor key = split_heads(lin_key(x.senders), options_.heads);
  const Tensor value = split_heads(lin_value(x.senders), options_.heads);
  const Tensor shift = attr.defined() ? split_heads(lin_edge->forward(attr), options_.heads) : attr;

  Tensor weights;
  const Tensor heads = propagate(edges, [&](const Edges& e) {
    const auto sent = [&](const Tensor& h) {
      return shift.defined() ? e.source(h) + e.edge(shift) : e.source(h);
    };
    weights = e.softmax(dot(e.target(query), sent(key)) / std::sqrt(query.size(-1)));
    return sent(value) * e.edge(dropout(weights, options_.dropout, training()));
  });

  const Tensor out = merge_heads(heads, options_.concat);
  if (!options_.root_weight) return {out, edges, weights};
  const Tensor root = lin_skip(x.receivers);
  if (lin_beta == nullptr) return {out + root, edges, weights};
  const Tensor difference = out - root;
  const Tensor gate = sigmoid(lin_beta->forward(cat({out, root, difference}, -1)));
  return {out - gate * difference, edges, weights};
}

}  // namespace gnn
