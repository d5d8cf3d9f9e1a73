#include <gnn/layers/batch_norm.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/ranks/communicator.h"
#include "layers/src/layer_checks.h"
#include "layers/src/norm/standardize.h"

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
    : module(
          add<State>("module", require_positive("BatchNorm", "in_channels", in_channels), options)),
      channels_(in_channels),
      options_(options) {
  require_epsilon("BatchNorm", options.eps);
  require_fraction("BatchNorm", "momentum", options.momentum.value_or(0));
  GNN_CHECK(!options.allow_single_element || options.track_running_stats, "BatchNorm",
            "allow_single_element needs track_running_stats");
}

Tensor BatchNorm::forward(const Features& x) const {
  require_channels("BatchNorm", x, channels_);
  const Affine affine{module.weight, module.bias, options_.eps};
  const bool tracks = options_.track_running_stats;
  const auto by_averages = [&] {
    return standardize_columns(x, *module.running_mean, *module.running_var, affine);
  };
  if (tracks && !training()) return by_averages();
  // Beside parts, a plain tensor is the same on all ranks, and its rows count once.
  const BatchMoments moments =
      batch_moments(x, options_.across_ranks && training() && !is_step_on_parts());
  const int64_t rows = moments.count;
  if (tracks && (rows == 0 || (rows == 1 && options_.allow_single_element))) return by_averages();
  GNN_CHECK(rows != 1, "BatchNorm", "one row has no variance; {}",
            tracks ? "call eval(), or set allow_single_element"
                   : "give it more, or set track_running_stats");
  return standardize_batch(x, moments, affine, tracks ? &module : nullptr, options_.momentum);
}

}  // namespace gnn
