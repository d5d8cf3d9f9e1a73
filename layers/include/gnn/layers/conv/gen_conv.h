#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>
#include <gnn/layers/sequential.h>

namespace gnn {

struct GENConvOptions {
  Aggregation aggr = "softmax";
  /// For "softmax".
  double t = 1;
  bool learn_t = false;
  /// For "powermean".
  double p = 1;
  bool learn_p = false;
  /// Gives a node's aggregated message the length of its features, times a scale.
  bool msg_norm = false;
  bool learn_msg_scale = false;
  /// The MLP's: "batch", "layer", "instance" or "none".
  std::string norm = "batch";
  int64_t num_layers = 2;
  /// The MLP's hidden layers are this many times as wide as `out_channels`.
  int64_t expansion = 2;
  double eps = 1e-7;
  bool bias = false;
  std::optional<int64_t> edge_dim = {};
  Flow flow = Flow::SourceToTarget;
};

/// The generalised convolution of Li et al.'s DeeperGCN:
///
///     x'_i = mlp(x_i + aggr_j(relu(x_j + e_ji) + eps))
///
/// x: [N, in], or a pair;  edge_attr: [E, edge_dim or out], optional;  result: [N, out].
class GENConv : public MessagePassing, public Callable<GENConv> {
 public:
  using Options = GENConvOptions;
  GENConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const;

  /// Each brings its input to `out_channels`, and is null if that is its width already.
  Linear *lin_src = nullptr, *lin_dst = nullptr, *lin_edge = nullptr, *lin_aggr_out = nullptr;
  Sequential& mlp;

 private:
  ChannelPair in_channels_;
  int64_t edge_channels_;
  double eps_;
  Parameter msg_scale_;
};

}  // namespace gnn
