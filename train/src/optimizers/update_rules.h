#pragma once

// The arithmetic of each optimizer, as PyTorch defines it. A rule has `begin`, which runs once for
// a parameter in each step, and `operator()`, which gives one element's new weight.

#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {

/// What is the same for all elements of a parameter in one step.
struct Rates {
  float lr, weight_decay;
  float factor[2];
};

/// One element's state. Pointers to state that the rule does not keep are null.
struct StateAt {
  float* const* arrays;
  int64_t i;

  GNN_HOST_DEVICE float& operator[](int which) const { return arrays[which][i]; }
};

template <bool HasMomentum>
struct SgdRule {
  float momentum, dampening;
  bool nesterov;

  /// The first gradient fills the momentum undampened.
  GNN_HOST_DEVICE void begin(StepCount& count) const {
    count.factor[0] = count.steps == 1 ? 1 : 1 - dampening;
  }

  GNN_HOST_DEVICE float operator()(const Rates& r, float weight, float grad, StateAt state) const {
    const float g = grad + r.weight_decay * weight;
    if constexpr (HasMomentum) {
      const float velocity = state[0] = momentum * state[0] + r.factor[0] * g;
      return weight - r.lr * (nesterov ? g + momentum * velocity : velocity);
    } else {
      return weight - r.lr * g;
    }
  }
};

struct AdamRule {
  double beta1, beta2;
  float one_minus_beta1, one_minus_beta2, eps;
  /// AdamW: the decay shrinks the weight, and stays out of the moments.
  bool decoupled;

  GNN_HOST_DEVICE void begin(StepCount& count) const {
    const auto steps = static_cast<double>(count.steps);
    count.factor[0] = static_cast<float>(1 / (1 - ::pow(beta1, steps)));
    count.factor[1] = static_cast<float>(1 / ::sqrt(1 - ::pow(beta2, steps)));
  }

  GNN_HOST_DEVICE float operator()(const Rates& r, float weight, float grad, StateAt state) const {
    const float g = grad + (decoupled ? 0 : r.weight_decay) * weight;
    const float kept = weight - (decoupled ? r.lr * r.weight_decay : 0) * weight;
    const float first = state[0] += one_minus_beta1 * (g - state[0]);
    const float second = state[1] += one_minus_beta2 * (g * g - state[1]);
    return kept - r.lr * r.factor[0] * first / (sqrtf(second) * r.factor[1] + eps);
  }
};

struct AdagradRule {
  double lr_decay;
  /// Added where the sum is read, so that all state starts as zeros.
  float initial_sum;
  float eps;

  GNN_HOST_DEVICE void begin(StepCount& count) const {
    count.factor[0] = static_cast<float>(1 / (1 + static_cast<double>(count.steps - 1) * lr_decay));
  }

  GNN_HOST_DEVICE float operator()(const Rates& r, float weight, float grad, StateAt state) const {
    const float g = grad + r.weight_decay * weight;
    const float sum = state[0] += g * g;
    return weight - r.lr * r.factor[0] * g / (sqrtf(sum + initial_sum) + eps);
  }
};

/// Its state is the mean square, then the momentum if it has one, then the mean if it is centred.
template <bool HasMomentum, bool Centered>
struct RmsPropRule {
  float one_minus_alpha, eps, momentum;

  GNN_HOST_DEVICE void begin(StepCount&) const {}

  GNN_HOST_DEVICE float operator()(const Rates& r, float weight, float grad, StateAt state) const {
    const float g = grad + r.weight_decay * weight;
    float variance = state[0] += one_minus_alpha * (g * g - state[0]);
    if constexpr (Centered) {
      float& mean = state[HasMomentum ? 2 : 1];
      mean += one_minus_alpha * (g - mean);
      // Under a steady gradient, rounding can take the difference below zero.
      variance = variance < mean * mean ? 0 : variance - mean * mean;
    }
    float change = g / (sqrtf(variance) + eps);
    if constexpr (HasMomentum) change = state[1] = momentum * state[1] + change;
    return weight - r.lr * change;
  }
};

}  // namespace gnn::detail
