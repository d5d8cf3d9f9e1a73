#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/train/loss_scaler.h>

#include "gnn/internal/base/check.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn {

LossScaler::LossScaler(const LossScalerOptions& options)
    : growth_interval_(options.growth_interval),
      scale_(full({}, options.init_scale)),
      good_steps_(zeros({}, DType::Int32)) {
  GNN_CHECK(options.init_scale >= detail::kSmallestLossScale &&
                options.init_scale <= detail::kLargestLossScale,
            "LossScaler", "init_scale {} is outside [2^-24, 2^24]", options.init_scale);
  GNN_CHECK(options.growth_interval > 0, "LossScaler", "growth_interval must be positive, got {}",
            options.growth_interval);
}

Tensor LossScaler::scale(const Tensor& loss) {
  move_to(loss.device());
  return upcast(loss) * scale_;
}

void LossScaler::move_to(Device device) {
  scale_ = scale_.to(device);
  good_steps_ = good_steps_.to(device);
}

}  // namespace gnn
