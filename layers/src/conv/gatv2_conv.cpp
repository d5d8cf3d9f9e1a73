#include <gnn/layers/conv/gatv2_conv.h>
#include <gnn/nn/init.h>

#include "heads.h"

namespace gnn {

using namespace conv;

GATv2Conv::GATv2Conv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : GraphAttention("GATv2Conv", in_channels, out_channels, options),
      lin_l(add<Linear>("lin_l", in_channels.senders, options.heads * out_channels,
                        {options.bias, WeightInit::Glorot})),
      lin_r(options.share_weights
                ? lin_l
                : add<Linear>("lin_r", in_channels.receivers, options.heads * out_channels,
                              {options.bias, WeightInit::Glorot})),
      att(add_parameter("att", glorot_init({1, options.heads, out_channels}))) {
  require(!options.share_weights || in_channels.senders == in_channels.receivers, "GATv2Conv",
          "share_weights needs one width on both sides, got {} and {}", in_channels.senders,
          in_channels.receivers);
  if (options.share_weights) add_alias("lin_r", "lin_l");
}

AttentionTerms GATv2Conv::operands(const Edges& e, const FeaturePair& x,
                                   const Tensor& edge_attr) const {
  require(x.receivers.defined(), "GATv2Conv", "needs the features of the nodes that receive");
  const int64_t heads = options().heads;
  const Tensor sent = lin_l(x.senders);
  const Tensor own = x.is_one && &lin_l == &lin_r ? sent : lin_r(x.receivers);
  Message pair = e.source(split_heads(sent, heads)) + e.target(split_heads(own, heads));
  if (edge_attr.defined()) pair = pair + e.edge(split_heads(lin_edge->forward(edge_attr), heads));
  const Message scores = dot(leaky_relu(pair, options().negative_slope), e.shared(att));
  return {.values = split_heads(sent, heads), .of_edges = scores};
}

}  // namespace gnn
