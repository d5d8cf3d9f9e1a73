#pragma once

#include <gnn/train/optimizer.h>

namespace gnn {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  /// Needs momentum, and no dampening.
  bool nesterov = false;
};

/// Gradient descent:  v = momentum v + (1 - dampening) g;  w -= lr v.
class SGD : public FusedOptimizer {
 public:
  /// With no parameters yet, for a Trainer.
  explicit SGD(const SGDOptions& options = {});
  template <class = void>
  explicit SGD(const std::vector<Parameter>& parameters, const SGDOptions& options = {})
      : SGD(options) {
    add_parameters(parameters);
  }

 private:
  detail::UpdateRule rule() const override;

  SGDOptions options_;
};

}  // namespace gnn
