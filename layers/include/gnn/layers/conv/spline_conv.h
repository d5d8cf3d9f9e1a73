#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct SplineConvOptions {
  /// The number of control points: one for all dimensions, or one for each. It must be given.
  std::vector<int64_t> kernel_size = {};
  /// The same. A closed spline is periodic, as for an angle.
  std::vector<bool> is_open_spline = {true};
  /// 1, 2 or 3.
  int64_t degree = 1;
  Aggregation aggr = Reduce::Mean;
  bool root_weight = true;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Fey et al.'s SplineCNN. B_k is the product of B-splines around control point k:
///
///     x'_i = lin(x_i) + mean_j sum_k B_k(e_ji) x_j weight[k] + b
///
///     add<gnn::SplineConv>("conv", 32, 64, 2, {.kernel_size = {5}})
///
/// x: [N, in], dense or sparse, or a pair;  edge_attr: [E, dim], in [0, 1];  result: [N, out].
/// It stores x weight[k] for each node and control point, and the messages, [E, out].
class SplineConv : public MessagePassing, public Callable<SplineConv> {
 public:
  using Options = SplineConvOptions;
  SplineConv(const ChannelPair& in_channels, int64_t out_channels, int64_t dim,
             const Options& options);

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges, const Tensor& edge_attr) const;

  Linear* const lin;  ///< null without `root_weight`
  const Parameter bias;
  Parameter weight;  ///< [control points, in, out]; the first dimension's count fastest

 private:
  /// The control points that count for each edge, and their B: both [E, (degree + 1)^dim].
  std::pair<Tensor, Tensor> basis(const Tensor& coordinates) const;

  ChannelPair in_channels_;
  int64_t degree_;
  const Tensor *kernel_size_, *is_open_;
};

}  // namespace gnn
