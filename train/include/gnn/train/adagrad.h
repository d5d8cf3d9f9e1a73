#pragma once

#include <gnn/train/optimizer.h>

namespace gnn {

struct AdagradOptions {
  double lr = 1e-2;
  /// Step t, from 1, has the rate lr / (1 + (t - 1) lr_decay).
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
};

/// Duchi, Hazan and Singer:  s += g²;  w -= lr g / (√s + eps).
class Adagrad : public FusedOptimizer {
 public:
  /// With no parameters yet, for a Trainer.
  explicit Adagrad(const AdagradOptions& options = {});
  template <class = void>
  explicit Adagrad(const std::vector<Parameter>& parameters, const AdagradOptions& options = {})
      : Adagrad(options) {
    add_parameters(parameters);
  }

 private:
  detail::UpdateRule rule() const override;

  AdagradOptions options_;
};

}  // namespace gnn
