#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

namespace detail {
struct TrainingState;
}

struct LossScalerOptions {
  double init_scale = 65536;
  /// The scale doubles after this many steps in a row with no overflow.
  int growth_interval = 2000;
};

/// Dynamic loss scaling, which keeps small fp16 gradients from vanishing.
///
///     scaler.scale(loss).backward();
///     optimizer.step(scaler);  // unscales; on overflow, skips the step and halves the scale
///
/// The scale lives on the loss's device, so a step never waits for it. It stays in [2^-24, 2^24].
class LossScaler {
 public:
  explicit LossScaler(const LossScalerOptions& options = {});
  LossScaler(const LossScaler&) = delete;
  LossScaler& operator=(const LossScaler&) = delete;

  /// The loss times the scale, in fp32.
  Tensor scale(const Tensor& loss);
  double current_scale() const { return scale_.item(); }

 private:
  friend class Optimizer;
  friend struct detail::TrainingState;
  void move_to(Device device);

  int growth_interval_;
  Tensor scale_, good_steps_;
};

}  // namespace gnn
