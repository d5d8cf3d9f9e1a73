#include <gnn/layers/conv/gat_conv.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>

#include "heads.h"

namespace gnn {
namespace {

using namespace conv;

// [heads, heads * out]: one matrix product then takes every head's dot product with `att`.
Tensor block_diagonal(const Tensor& att) {
  return flatten(eye(att.size(1), att.dtype(), att.device()).unsqueeze(-1) * att, 1);
}

}  // namespace

GATConv::GATConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : GraphAttention("GATConv", in_channels, out_channels, options),
      lin_src(add<Linear>(in_channels.is_one ? "lin" : "lin_src", in_channels.senders,
                          options.heads * out_channels, kGlorotWithoutBias)),
      lin_dst(in_channels.is_one ? lin_src
                                 : add<Linear>("lin_dst", in_channels.receivers,
                                               options.heads * out_channels, kGlorotWithoutBias)),
      att_src(add_parameter("att_src", glorot_init({1, options.heads, out_channels}))),
      att_dst(add_parameter("att_dst", glorot_init({1, options.heads, out_channels}))),
      att_edge(options.edge_dim
                   ? add_parameter("att_edge", glorot_init({1, options.heads, out_channels}))
                   : Parameter()) {
  require(!options.share_weights, "GATConv", "share_weights is an option of GATv2Conv alone");
}

AttentionTerms GATConv::operands(const Edges& /*e*/, const FeaturePair& x,
                                 const Tensor& edge_attr) const {
  AttentionTerms terms{.values = split_heads(lin_src(x.senders), options().heads),
                       .source_vector = att_src,
                       .negative_slope = options().negative_slope};
  if (x.receivers.defined()) {
    terms.target_vector = att_dst;
    if (!x.is_one || &lin_src != &lin_dst)
      terms.targets = split_heads(lin_dst(x.receivers), options().heads);
  }
  if (edge_attr.defined()) {
    lin_edge->materialize(edge_attr.size(1));
    // Folding att_edge into the weight spares an [E, heads * out] tensor.
    terms.of_edges = linear(edge_attr, matmul(block_diagonal(att_edge), lin_edge->weight));
  }
  return terms;
}

}  // namespace gnn
