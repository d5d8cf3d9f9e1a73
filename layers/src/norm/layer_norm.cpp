#include <gnn/layers/layer_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/src/ops/copy.h"
#include "layers/src/layer_checks.h"
#include "layers/src/norm/graph_mean.h"

namespace gnn {

using namespace detail;

LayerNorm::LayerNorm(int64_t in_channels, const Options& options)
    : channels_(positive("LayerNorm", "in_channels", in_channels)),
      options_(options),
      weight(options.affine ? add_parameter("weight", ones({in_channels})) : Parameter()),
      bias(options.affine ? add_parameter("bias", zeros({in_channels})) : Parameter()) {
  require_epsilon("LayerNorm", options.eps);
}

Tensor LayerNorm::standardized(const Tensor& x, const Tensor& batch) const {
  if (x.size(0) == 0) return x;
  const bool per_graph = options_.mode == LayerNormMode::Graph;
  if (per_graph && !batch.defined()) {
    return (x - mean(x)) / (stddev(x, {}, {.correction = 0}) + options_.eps);
  }
  const auto average = [&](const Tensor& values) {
    const Tensor of_rows = mean(values, 1, /*keepdim=*/true);
    return per_graph ? mean_of_own_graph(of_rows, batch) : of_rows;
  };
  const Tensor centered = x - average(x);
  return centered * rsqrt(average(square(centered)) + options_.eps);
}

Tensor LayerNorm::forward_graphs(const Features& x, const Tensor& batch) const {
  require_channels("LayerNorm", x, channels_);
  require_batch("LayerNorm", x, batch);
  const Tensor y = standardized(widened(x), batch);
  return (options_.affine ? y * weight + bias : y).to(x.dtype());
}

}  // namespace gnn
