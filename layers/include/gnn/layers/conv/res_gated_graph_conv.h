#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct ResGatedGraphConvOptions {
  Activation act = "sigmoid";
  std::optional<int64_t> edge_dim = {};
  bool root_weight = true;
  bool bias = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Bresson and Laurent's residual gated convolution. Edge features join the input of the three
/// maps in the sum:
///
///     x'_i = lin_skip(x_i) + sum_j act(lin_key(x_i) + lin_query(x_j)) lin_value(x_j) + b
///
/// x: [N, in], or a pair;  edge_attr: [E, edge_dim];  result: [N, out].
class ResGatedGraphConv : public MessagePassing, public Callable<ResGatedGraphConv> {
 public:
  using Options = ResGatedGraphConvOptions;
  ResGatedGraphConv(const ChannelPair& in_channels, int64_t out_channels,
                    const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const;

  Linear &lin_key, &lin_query, &lin_value;
  Linear* const lin_skip;  ///< null without `root_weight`
  const Parameter bias;

 private:
  ChannelPair in_channels_;
  Options options_;
};

}  // namespace gnn
