#include <gnn/layers/batch_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/src/ops/copy.h"
#include "layers/src/layer_checks.h"

namespace gnn {

using namespace detail;

BatchNorm::State::State(int64_t channels, const Options& options)
    : weight(options.affine ? add_parameter("weight", ones({channels})) : Parameter()),
      bias(options.affine ? add_parameter("bias", zeros({channels})) : Parameter()),
      running_mean(options.track_running_stats ? &add_statistic("running_mean", zeros({channels}))
                                               : nullptr),
      running_var(options.track_running_stats ? &add_statistic("running_var", ones({channels}))
                                              : nullptr),
      num_batches_tracked(options.track_running_stats
                              ? &add_statistic("num_batches_tracked", zeros({}, DType::Int64))
                              : nullptr) {}

BatchNorm::BatchNorm(int64_t in_channels, const Options& options)
    : module(add<State>("module", positive("BatchNorm", "in_channels", in_channels), options)),
      channels_(in_channels),
      options_(options) {
  require_epsilon("BatchNorm", options.eps);
  fraction("BatchNorm", "momentum", options.momentum.value_or(0));
  GNN_CHECK(!options.allow_single_element || options.track_running_stats, "BatchNorm",
            "allow_single_element needs track_running_stats");
}

void BatchNorm::track(const Tensor& mean, const Tensor& variance) const {
  // Decided on the device, so that the step can be captured.
  const Tensor finite = all(isfinite(variance));
  Tensor& batches = *module.num_batches_tracked;
  batches.copy_(batches + finite.to(DType::Int64));
  const Operand share =
      options_.momentum ? Operand(*options_.momentum) : Operand(reciprocal(widened(batches)));
  const auto blend = [&](Tensor& running, const Tensor& now) {
    running.copy_(where(finite, running + share * (now - running), running));
  };
  blend(*module.running_mean, mean);
  blend(*module.running_var, variance);
}

Tensor BatchNorm::forward(const Features& x) const {
  require_channels("BatchNorm", x, channels_);
  const int64_t rows = x.size(0);
  const bool tracks = options_.track_running_stats;
  const bool too_few = rows == 0 || (rows == 1 && options_.allow_single_element);
  Tensor centered = widened(x);
  Tensor variance;
  if (tracks && (!training() || too_few)) {
    centered -= *module.running_mean;
    variance = *module.running_var;
  } else {
    GNN_CHECK(rows != 1, "BatchNorm", "one row has no variance; {}",
              tracks ? "call eval(), or set allow_single_element"
                     : "give it more, or set track_running_stats");
    const double count = static_cast<double>(std::max<int64_t>(rows, 1));
    const Tensor mean = sum(centered, 0) / count;
    centered -= mean;
    variance = sum(square(centered), 0) / count;
    if (tracks) track(mean.detach(), variance.detach() * (count / (count - 1)));
  }
  const Tensor scale = rsqrt(variance + options_.eps);
  if (!options_.affine) return (centered * scale).to(x.dtype());
  return (centered * (scale * module.weight) + module.bias).to(x.dtype());
}

}  // namespace gnn
