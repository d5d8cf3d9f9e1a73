#pragma once

#include "train/src/step_kernel.h"

namespace gnn::detail {

/// One element's update, with everything that is the same for a whole parameter worked out.
struct AdamRule {
  float unscale, weight_decay;
  float one_minus_beta1, one_minus_beta2;
  float step_size, second_correction, eps;

  GNN_HOST_DEVICE float operator()(float weight, float grad, float& first, float& second) const {
    const float g = grad * unscale + weight_decay * weight;
    first += one_minus_beta1 * (g - first);
    second += one_minus_beta2 * (g * g - second);
    return weight - step_size * first / (sqrtf(second) * second_correction + eps);
  }
};

struct AdamKernel {
  ParameterBatch batch;
  StepControl control;
  double beta1, beta2;
  float eps, weight_decay;

  /// Runs before the update: counts the step of parameter `i`, and finds its bias corrections.
  GNN_HOST_DEVICE void count_step(int i) const {
    if (*control.overflowed != 0) return;
    StepCount& count = *batch.views[i].step;
    const auto steps = static_cast<double>(++count.steps);
    count.factor[0] = static_cast<float>(1 / (1 - ::pow(beta1, steps)));
    count.factor[1] = static_cast<float>(1 / ::sqrt(1 - ::pow(beta2, steps)));
  }

  GNN_HOST_DEVICE AdamRule rule_for(const ParameterView& view) const {
    return {control.unscale(),
            weight_decay,
            static_cast<float>(1 - beta1),
            static_cast<float>(1 - beta2),
            *control.lr * view.step->factor[0],
            view.step->factor[1],
            eps};
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
