#include <gnn/layers/graph_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>

#include "gnn/internal/ops/copy.h"
#include "layers/src/layer_checks.h"
#include "layers/src/norm/graph_mean.h"

namespace gnn {

using namespace detail;

GraphNorm::GraphNorm(int64_t in_channels, const Options& options)
    : weight(add_parameter("weight",
                           ones({require_positive("GraphNorm", "in_channels", in_channels)}))),
      bias(add_parameter("bias", zeros({in_channels}))),
      mean_scale(add_parameter("mean_scale", ones({in_channels}))),
      eps_(options.eps) {
  require_epsilon("GraphNorm", eps_);
}

Tensor GraphNorm::forward_graphs(const Features& x, const Tensor& batch) const {
  require_channels("GraphNorm", x, weight.data().size(0));
  require_batch("GraphNorm", x, batch);
  const Tensor wide = upcast(x);
  const Tensor centered = wide - mean_of_own_graph(wide, batch) * mean_scale;
  const Tensor scale = rsqrt(mean_of_own_graph(square(centered), batch) + eps_);
  return (centered * (scale * weight) + bias).to(x.dtype());
}

}  // namespace gnn
