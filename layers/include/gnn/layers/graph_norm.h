#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

struct GraphNormOptions {
  double eps = 1e-5;
};

/// Cai et al.'s GraphNorm, with means over the nodes of each graph:
///
///     c = x - mean_scale * mean(x);    y = c / sqrt(mean(c²) + eps) * weight + bias
///
/// x and y: [N, in], of one type; it computes in fp32.  batch: [N], optional.
class GraphNorm : public FeatureLayer {
 public:
  using Options = GraphNormOptions;
  explicit GraphNorm(int64_t in_channels, const Options& options = {});

  Tensor forward(const Features& x) const override { return forward_graphs(x, {}); }
  Tensor forward_graphs(const Features& x, const Tensor& batch) const override;
  std::optional<int64_t> input_width() const override { return weight.data().size(0); }

  const Parameter weight, bias, mean_scale;  ///< [in]

 private:
  double eps_;
};

}  // namespace gnn
