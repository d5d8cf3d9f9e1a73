#include <gnn/layers/conv/point_transformer_conv.h>

#include "offsets.h"

namespace gnn {

using namespace conv;

PointTransformerConv::PointTransformerConv(const ChannelPair& in_channels, int64_t out_channels,
                                           const Options& options)
    : MessagePassing({options.aggr, options.flow}),
      pos_nn(options.pos_nn ? adopt("pos_nn", options.pos_nn)
                            : add<Linear>("pos_nn", 3, out_channels)),
      attn_nn(options.attn_nn ? &adopt("attn_nn", options.attn_nn) : nullptr),
      lin(add<Linear>("lin", in_channels.senders, out_channels, {.bias = false})),
      lin_src(add<Linear>("lin_src", in_channels.senders, out_channels, {.bias = false})),
      lin_dst(add<Linear>("lin_dst", in_channels.receivers, out_channels, {.bias = false})),
      adds_loops_(options.add_self_loops) {}

Tensor PointTransformerConv::forward(const FeaturePair& x, const FeaturePair& pos,
                                     const EdgeIndex& edges) const {
  require_pair("PointTransformerConv", x, oriented(edges),
               {lin.in_channels(), lin_dst.in_channels()}, Receivers::Needed);
  require_positions("PointTransformerConv", pos, oriented(edges));
  const Tensor value = lin(x.senders), key = lin_src(x.senders), query = lin_dst(x.receivers);
  const EdgeIndex graph = adds_loops_ ? add_remaining_self_loops(edges).edge_index : edges;
  return propagate(graph, [&](const Edges& e) {
    const Message delta = pos_nn(-offsets(e, pos, &pos_nn));
    const Message scores = e.target(query) - e.source(key) + delta;
    const Tensor weights = e.softmax(attn_nn != nullptr ? attn_nn->forward_edges(scores) : scores);
    return (e.source(value) + delta) * e.edge(weights);
  });
}

}  // namespace gnn
