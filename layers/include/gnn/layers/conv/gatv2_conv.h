#pragma once

#include <gnn/layers/conv/attention.h>

namespace gnn {

/// Brody, Alon and Yahav's GATv2. With h_j = lin_l(x_j), the rest as in GraphAttention:
///
///     score_ij = att · leaky_relu(h_j + lin_r(x_i) + lin_edge(e_ji))
class GATv2Conv : public GraphAttention {
 public:
  GATv2Conv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  Linear& lin_l;
  Linear& lin_r;        ///< lin_l itself with `share_weights`
  const Parameter att;  ///< [1, heads, out]

 private:
  AttentionTerms operands(const Edges& e, const FeaturePair& x,
                          const Tensor& edge_attr) const override;
};

}  // namespace gnn
