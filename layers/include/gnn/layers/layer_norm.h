#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

enum class LayerNormMode {
  Graph,  ///< over all nodes and features of a graph, PyG's default
  Node,   ///< over the features of each row, as torch.nn.LayerNorm
};

struct LayerNormOptions {
  double eps = 1e-5;
  bool affine = true;
  /// It must be given: the two modes have the same weights, so no load would notice the wrong one.
  std::optional<LayerNormMode> mode = {};
};

/// y = (x - mean) / sqrt(var + eps) * weight + bias.  As in PyG, graph mode with no `batch` divides
/// by sqrt(var) + eps.
///
/// x and y: [N, in], of one type; it computes in fp32.  batch: [N], optional.
class LayerNorm : public FeatureLayer {
 public:
  using Options = LayerNormOptions;
  explicit LayerNorm(int64_t in_channels, const Options& options = {});

  Tensor forward(const Features& x) const override { return forward_graphs(x, {}); }
  Tensor forward_graphs(const Features& x, const Tensor& batch) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  std::optional<int64_t> input_width() const override { return channels_; }

 private:
  int64_t channels_;
  Options options_;

 public:
  const Parameter weight, bias;  ///< [in]; undefined without `affine`
};

}  // namespace gnn
