#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

struct InstanceNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = false;
  /// Keeps running averages over the graphs, and uses those in evaluation.
  bool track_running_stats = false;
};

/// Ulyanov et al.'s norm, as PyG has it: each feature is standardised over the nodes of each graph.
///
/// x and y: [N, in], of one type.  batch: [N], optional.
class InstanceNorm : public FeatureLayer {
 public:
  using Options = InstanceNormOptions;
  explicit InstanceNorm(int64_t in_channels, const Options& options = {});

  Tensor forward(const Features& x) const override { return forward_graphs(x, {}); }
  Tensor forward_graphs(const Features& x, const Tensor& batch) const override;
  std::optional<int64_t> input_width() const override { return channels_; }

 private:
  /// The moments are [graphs, in].
  void track(const Tensor& means, const Tensor& variances, const Tensor& batch, int64_t rows) const;

  int64_t channels_;
  Options options_;
  Tensor *running_mean_ = nullptr, *running_var_ = nullptr;

 public:
  const Parameter weight, bias;  ///< [in], or undefined
};

}  // namespace gnn
