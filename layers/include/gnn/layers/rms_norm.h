#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

struct RMSNormOptions {
  /// By default the machine epsilon of fp32, or of float64 for that type.
  std::optional<double> eps = {};
  bool elementwise_affine = true;
};

/// Zhang and Sennrich's y = x / sqrt(mean(x²) + eps) * weight, along the last dimension.
///
/// x and y: [..., channels], of one type.
class RMSNorm : public FeatureLayer {
 public:
  using Options = RMSNormOptions;
  explicit RMSNorm(int64_t channels, const Options& options = {});

  Tensor forward(const Features& x) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  std::optional<int64_t> input_width() const override { return channels_; }

 private:
  int64_t channels_;
  std::optional<double> eps_;

 public:
  const Parameter weight;  ///< [channels], or undefined
};

}  // namespace gnn
