#pragma once

#include <gnn/train/optimizer.h>

namespace gnn {

struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  /// Divides by the gradient's standard deviation, not its root mean square.
  bool centered = false;
};

/// s = alpha s + (1 - alpha) g²;  w -= lr g / (√s + eps).
class RMSprop : public FusedOptimizer {
 public:
  /// With no parameters yet, for a Trainer.
  explicit RMSprop(const RMSpropOptions& options = {});
  template <class = void>
  explicit RMSprop(const std::vector<Parameter>& parameters, const RMSpropOptions& options = {})
      : RMSprop(options) {
    add_parameters(parameters);
  }

 private:
  detail::UpdateRule rule() const override;

  RMSpropOptions options_;
};

}  // namespace gnn
