#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/features.h>

namespace gnn {

enum class WeightInit { KaimingUniform, Glorot };

struct LinearOptions {
  bool bias = true;
  WeightInit weight_initializer = WeightInit::KaimingUniform;
};

/// y = x Wᵀ + b.  x: [..., in], dense or sparse;  y: [..., out].
class Linear : public Module, public Callable<Linear> {
 public:
  Linear(int64_t in_channels, int64_t out_channels, const LinearOptions& options = {});

  Tensor forward(const Features& x) const { return linear(x, weight, bias); }

  const Parameter weight;  ///< [out, in]
  const Parameter bias;    ///< [out], or undefined
};

}  // namespace gnn
