#pragma once

#include <gnn/layers/conv/attention.h>

namespace gnn {

/// Veličković et al.'s graph attention. With h = lin(x), the rest as in GraphAttention:
///
///     score_ij = leaky_relu(att_src · h_j + att_dst · h_i + att_edge · lin_edge(e_ji))
class GATConv : public GraphAttention {
 public:
  GATConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  /// With one width for both sides they are one Linear, named "lin".
  Linear& lin_src;
  Linear& lin_dst;
  /// [1, heads, out]. The last is undefined without `edge_dim`.
  const Parameter att_src, att_dst, att_edge;

 private:
  AttentionTerms operands(const Edges& e, const FeaturePair& x,
                          const Tensor& edge_attr) const override;
};

}  // namespace gnn
