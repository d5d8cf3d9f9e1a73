#pragma once

#include <gnn/layers/message_passing.h>

#include <optional>

namespace gnn {

struct GCN2ConvOptions {
  /// Both or neither: beta = log(theta / layer + 1), and 1 without them. Layers count from 1.
  std::optional<double> theta = {};
  std::optional<int64_t> layer = {};
  /// Otherwise X_0 has a weight of its own.
  bool shared_weights = true;
  /// It applies only with `normalize`.
  bool add_self_loops = true;
  bool normalize = true;
  Flow flow = Flow::SourceToTarget;
  Aggregation aggr = Reduce::Sum;
};

/// Chen et al.'s GCNII. With P = D^-1/2 (A + I) D^-1/2:
///
///     X' = ((1 - alpha) P X + alpha X_0) ((1 - beta) I + beta weight1)
///
/// x, x_0 and the result: [N, channels];  edge_weight: [E], optional.
class GCN2Conv : public MessagePassing, public Callable<GCN2Conv> {
 public:
  using Options = GCN2ConvOptions;
  GCN2Conv(int64_t channels, double alpha, const Options& options = {});

  Tensor forward(const Tensor& x, const Tensor& x_0, const EdgeIndex& edges,
                 const Tensor& edge_weight = {}) const;

  const Parameter weight1;  ///< [channels, channels]
  const Parameter weight2;  ///< undefined with `shared_weights`

 private:
  double alpha_, beta_;
  Options options_;
};

}  // namespace gnn
