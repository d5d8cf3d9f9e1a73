#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/message_passing.h>
#include <gnn/sparse/features.h>

namespace gnn {

struct ARMAConvOptions {
  int64_t num_stacks = 1;
  int64_t num_layers = 1;
  /// The layers of a stack have the same weights.
  bool shared_weights = false;
  Activation act = "relu";
  /// Of the skip connections.
  double dropout = 0;
  bool bias = true;
  Aggregation aggr = Reduce::Sum;
  Flow flow = Flow::SourceToTarget;
};

/// Bianchi et al.'s ARMA filter: the mean of several stacks, each of which starts at H = X and
/// repeats
///
///     H = act(D^-1/2 A D^-1/2 H W + X V + b)
///
/// x: [N, in], dense or sparse;  edge_weight: [E], optional;  result: [N, out].
class ARMAConv : public MessagePassing, public Callable<ARMAConv> {
 public:
  using Options = ARMAConvOptions;
  ARMAConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  Parameter init_weight;  ///< [stacks, in, out]: the first layer's W
  Parameter weight;       ///< [layers - 1, stacks, out, out]
  Parameter root_weight;  ///< [layers, stacks, in, out]
  Parameter bias;         ///< [layers, stacks, 1, out]

 private:
  Options options_;
};

}  // namespace gnn
