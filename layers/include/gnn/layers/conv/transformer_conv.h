#pragma once

#include <gnn/layers/conv/attention.h>

namespace gnn {

struct TransformerConvOptions {
  int64_t heads = 1;
  /// Concatenates the heads; otherwise it averages them.
  bool concat = true;
  /// Mixes the skip term r and the attended term m by a gate, sigmoid(lin_beta([m, r, m - r])).
  /// It needs `root_weight`.
  bool beta = false;
  /// Of the attention weights.
  double dropout = 0;
  std::optional<int64_t> edge_dim = {};
  bool bias = true;
  bool root_weight = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Shi et al.'s graph transformer. For each head, with e = lin_edge(edge_attr):
///
///     a_ij = softmax_j(lin_query(x_i) · (lin_key(x_j) + e_ji) / sqrt(out))
///     x'_i = lin_skip(x_i) + sum_j a_ij (lin_value(x_j) + e_ji)
///
/// x: [N, in], dense or sparse, or a pair;  edge_attr: [E, edge_dim];
/// result: [N, heads * out], or [N, out] without `concat`.
class TransformerConv : public MessagePassing, public Callable<TransformerConv> {
  TransformerConvOptions options_;

 public:
  using Options = TransformerConvOptions;
  TransformerConv(const ChannelPair& in_channels, int64_t out_channels,
                  const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const {
    return forward_with_attention(x, edges, edge_attr).out;
  }
  /// As in PyG, the weights are those before dropout.
  Attended forward_with_attention(const FeaturePair& x, const EdgeIndex& edges,
                                  const Tensor& edge_attr = {}) const;

  Linear& lin_key;
  Linear& lin_query;
  Linear& lin_value;
  Linear* const lin_edge;  ///< null without `edge_dim`
  Linear& lin_skip;        ///< there, as in PyG, even without `root_weight`
  Linear* const lin_beta;  ///< null without `beta`
};

}  // namespace gnn
