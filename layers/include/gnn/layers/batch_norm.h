#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

struct BatchNormOptions {
  double eps = 1e-5;
  /// The share of each batch in the running statistics. With none, all batches count equally.
  std::optional<double> momentum = 0.1;
  bool affine = true;
  bool track_running_stats = true;
  /// Normalises a training batch of one row by the running statistics, where it would be refused.
  bool allow_single_element = false;
  /// In a ProcessGroup, a training batch is the rows of all ranks, as with PyTorch's SyncBatchNorm.
  /// Turn it off if the ranks run different layers, or the same ones in different orders.
  bool across_ranks = true;
};

/// y = (x - mean) / sqrt(var + eps) * weight + bias,  with each feature's statistics over the rows
/// in training, and with their running averages in evaluation.
///
/// x and y: [N, in], of one type; it computes in fp32, and the averages stay fp32. A batch that is
/// not finite, as in a step that overflowed, leaves the averages alone.
class BatchNorm : public FeatureLayer {
 public:
  using Options = BatchNormOptions;
  explicit BatchNorm(int64_t in_channels, const Options& options = {});

  Tensor forward(const Features& x) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  std::optional<int64_t> input_width() const override { return channels_; }

  /// PyG's BatchNorm wraps PyTorch's as "module", and the names here follow it.
  struct State : Module {
    State(int64_t channels, const Options& options);
    const Parameter weight, bias;  ///< [in]; undefined without `affine`
    /// Null without `track_running_stats`.
    Tensor *const running_mean, *const running_var, *const num_batches_tracked;
  };
  State& module;

 private:
  int64_t channels_;
  Options options_;
};

}  // namespace gnn
