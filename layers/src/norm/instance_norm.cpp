#include <gnn/core/guards.h>
#include <gnn/indexing/gather.h>
#include <gnn/layers/global_pool.h>
#include <gnn/layers/instance_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "layers/src/layer_checks.h"
#include "layers/src/norm/standardize.h"

namespace gnn {

InstanceNorm::InstanceNorm(int64_t in_channels, const Options& options)
    : channels_(require_positive("InstanceNorm", "in_channels", in_channels)),
      options_(options),
      weight(options.affine ? add_parameter("weight", ones({in_channels})) : Parameter()),
      bias(options.affine ? add_parameter("bias", zeros({in_channels})) : Parameter()) {
  detail::require_epsilon("InstanceNorm", options.eps);
  require_fraction("InstanceNorm", "momentum", options.momentum);
  if (!options.track_running_stats) return;
  running_mean_ = &add_statistic("running_mean", zeros({in_channels}));
  running_var_ = &add_statistic("running_var", ones({in_channels}));
  // PyTorch saves it, and never counts.
  add_statistic("num_batches_tracked", zeros({}, DType::Int64));
}

void InstanceNorm::track(const Tensor& means, const Tensor& variances, const Tensor& batch,
                         int64_t rows) const {
  const NoGradGuard no_grad;
  const Tensor counts = global_add_pool(ones({rows, 1}, means.dtype(), means.device()), batch);
  const Tensor unbiased = variances * counts / maximum(counts - 1, 1);
  detail::blend_if_finite({*running_mean_, *running_var_},
                          stack({mean(means, 0), mean(unbiased, 0)}), options_.momentum);
}

Tensor InstanceNorm::forward_graphs(const Features& x, const Tensor& batch) const {
  require_channels("InstanceNorm", x, channels_);
  require_batch("InstanceNorm", x, batch);
  Tensor y = upcast(x);
  if (options_.track_running_stats && !training()) {
    y = (y - *running_mean_) * rsqrt(*running_var_ + options_.eps);
  } else {
    const auto of_rows = [&](const Tensor& of_graphs) {
      return batch.defined() ? gather(of_graphs, batch) : of_graphs;
    };
    const Tensor means = global_mean_pool(y, batch);
    y = y - of_rows(means);
    const Tensor variances = global_mean_pool(square(y), batch);
    if (options_.track_running_stats && x.size(0) > 0) track(means, variances, batch, x.size(0));
    y = y * of_rows(rsqrt(variances + options_.eps));
  }
  return (options_.affine ? y * weight + bias : y).to(x.dtype());
}

}  // namespace gnn
