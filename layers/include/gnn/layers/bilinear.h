#pragma once

#include <gnn/nn/module.h>

namespace gnn {

struct BilinearOptions {
  bool bias = true;
};

/// y[k] = aᵀ weight[k] b + bias[k].  a: [..., in1];  b: [..., in2];  y: [..., out].
class Bilinear : public Module {
 public:
  using Options = BilinearOptions;
  Bilinear(int64_t in1_features, int64_t in2_features, int64_t out_features,
           const Options& options = {});

  Tensor forward(const Tensor& a, const Tensor& b) const;
  Tensor operator()(const Tensor& a, const Tensor& b) const { return forward(a, b); }

  const Parameter weight;  ///< [out, in1, in2]
  const Parameter bias;    ///< [out], or undefined
};

}  // namespace gnn
