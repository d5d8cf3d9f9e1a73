#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

enum class WeightInit { KaimingUniform, Glorot };

struct LinearOptions {
  bool bias = true;
  WeightInit weight_initializer = WeightInit::KaimingUniform;
};

/// y = x Wᵀ + b.  x: [..., in], dense or sparse, or a Message;  y: [..., out].
///
/// With `in_channels` of -1, it takes the width of the first input that it sees.
class Linear : public FeatureLayer {
 public:
  using Options = LinearOptions;
  Linear(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  /// -1 until it is known.
  int64_t in_channels() const { return weight.shape()[1]; }
  std::optional<int64_t> input_width() const override;
  /// Creates the parameters if they are still deferred. For layers that read `weight` themselves.
  void materialize(int64_t in_channels) const;

  const Parameter weight;  ///< [out, in]
  const Parameter bias;    ///< [out], or undefined

 private:
  WeightInit initializer_;
};

}  // namespace gnn
