#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

enum class WeightInit { KaimingUniform, Glorot };

struct LinearOptions {
  bool bias = true;
  WeightInit weight_initializer = WeightInit::KaimingUniform;
};

/// y = x Wᵀ + b.  x: [..., in], dense or sparse, or a Message;  y: [..., out].
class Linear : public FeatureLayer {
 public:
  using Options = LinearOptions;
  Linear(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Features& x) const override { return linear(x, weight, bias); }
  Message forward_edges(const Message& x) const override { return linear(x, weight, bias); }
  int64_t in_channels() const { return weight.data().size(1); }
  std::optional<int64_t> input_width() const override { return in_channels(); }

  const Parameter weight;  ///< [out, in]
  const Parameter bias;    ///< [out], or undefined
};

}  // namespace gnn
