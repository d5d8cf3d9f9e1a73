#include <gnn/layers/rms_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cfloat>

#include "layers/src/layer_checks.h"

namespace gnn {

RMSNorm::RMSNorm(int64_t channels, const Options& options)
    : channels_(require_positive("RMSNorm", "channels", channels)),
      eps_(options.eps),
      weight(options.elementwise_affine ? add_parameter("weight", ones({channels})) : Parameter()) {
  detail::require_epsilon("RMSNorm", eps_.value_or(0));
}

Tensor RMSNorm::forward(const Features& x) const {
  const Tensor values = x.to_dense();
  require(
      values.defined() && values.is_floating() && values.dim() > 0 && values.size(-1) == channels_,
      "RMSNorm", "needs a floating input [..., {}], got {}", channels_, values);
  const Tensor wide = upcast(values);
  const double eps = eps_.value_or(wide.dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
  const Tensor y = wide * rsqrt(mean(square(wide), -1, true) + eps);
  return (weight.defined() ? y * weight : y).to(values.dtype());
}

}  // namespace gnn
