#include <gnn/layers/conv/res_gated_graph_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "../neighbours.h"

namespace gnn {

using namespace conv;

namespace {

constexpr const char* kResGated = "ResGatedGraphConv";

int64_t with_edge_channels(int64_t channels, std::optional<int64_t> edge_dim) {
  if (!edge_dim) return channels;
  return require_positive(kResGated, "in_channels", channels) +
         require_positive(kResGated, "edge_dim", *edge_dim);
}

}  // namespace

ResGatedGraphConv::ResGatedGraphConv(const ChannelPair& in_channels, int64_t out_channels,
                                     const Options& options)
    : MessagePassing(one_aggregation(kResGated, options.aggr, options.flow)),
      lin_key(add<Linear>("lin_key", with_edge_channels(in_channels.receivers, options.edge_dim),
                          out_channels)),
      lin_query(add<Linear>("lin_query", with_edge_channels(in_channels.senders, options.edge_dim),
                            out_channels)),
      lin_value(add<Linear>("lin_value", lin_query.in_channels(), out_channels)),
      lin_skip(options.root_weight
                   ? &add<Linear>("lin_skip", in_channels.receivers, out_channels, {.bias = false})
                   : nullptr),
      bias(options.bias ? add_parameter("bias", zeros({out_channels})) : Parameter()),
      in_channels_(in_channels),
      options_(options) {}

Tensor ResGatedGraphConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                                  const Tensor& edge_attr) const {
  require_pair(kResGated, x, oriented(edges), in_channels_, Receivers::Needed);
  const Tensor attr = require_edge_features(kResGated, edges, edge_attr, options_.edge_dim);
  Tensor out = propagate(edges, [&](const Edges& e) {
    const auto with_edge = [&](const Message& m) {
      return attr.defined() ? concat({m, e.edge(attr)}) : m;
    };
    const Message own = with_edge(e.target(x.receivers)), sent = with_edge(e.source(x.senders));
    return options_.act(lin_key(own) + lin_query(sent)) * lin_value(sent);
  });
  if (lin_skip != nullptr) out += lin_skip->forward(x.receivers);
  return plus_bias(std::move(out), bias);
}

}  // namespace gnn
