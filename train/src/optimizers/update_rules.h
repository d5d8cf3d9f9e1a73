#pragma once

// The arithmetic of each optimizer, as PyTorch defines it. A rule has `begin`, which runs once for
// a parameter in each step, and `operator()`, which gives one element's new weight.

#include "gnn/internal/backend/math.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {

/// What is the same for all elements of a parameter in one step. T is float or double.
template <class T>
struct Rates {
  T lr, weight_decay;
  T factor[2];
};

/// One element's state. Pointers to state that the rule does not keep are null.
template <class T>
struct StateAt {
  void* const* arrays;
  int64_t i;

  GNN_HOST_DEVICE T& operator[](int which) const { return static_cast<T*>(arrays[which])[i]; }
};

template <bool HasMomentum>
struct SgdRule {
  double momentum, dampening;
  bool nesterov;

  /// The first gradient fills the momentum undampened.
  GNN_HOST_DEVICE void begin(StepCount& count) const {
    count.factor[0] = count.steps == 1 ? 1 : 1 - dampening;
  }

  template <class T>
  GNN_HOST_DEVICE T operator()(const Rates<T>& r, T weight, T grad, StateAt<T> state) const {
    const T g = grad + r.weight_decay * weight;
    if constexpr (HasMomentum) {
      const T velocity = state[0] = T(momentum) * state[0] + r.factor[0] * g;
      return weight - r.lr * (nesterov ? g + T(momentum) * velocity : velocity);
    } else {
      return weight - r.lr * g;
    }
  }
};

struct AdamRule {
  double beta1, beta2;
  double one_minus_beta1, one_minus_beta2, eps;
  /// AdamW: the decay shrinks the weight, and stays out of the moments.
  bool decoupled;

  GNN_HOST_DEVICE void begin(StepCount& count) const {
    const auto steps = static_cast<double>(count.steps);
    count.factor[0] = 1 / (1 - ::pow(beta1, steps));
    count.factor[1] = 1 / ::sqrt(1 - ::pow(beta2, steps));
  }

  template <class T>
  GNN_HOST_DEVICE T operator()(const Rates<T>& r, T weight, T grad, StateAt<T> state) const {
    const T g = grad + (decoupled ? 0 : r.weight_decay) * weight;
    const T kept = weight - (decoupled ? r.lr * r.weight_decay : 0) * weight;
    const T first = state[0] += T(one_minus_beta1) * (g - state[0]);
    const T second = state[1] += T(one_minus_beta2) * (g * g - state[1]);
    return kept - r.lr * r.factor[0] * first / (libm::sqrt(second) * r.factor[1] + T(eps));
  }
};

struct AdagradRule {
  double lr_decay;
  /// Added where the sum is read, so that all state starts as zeros.
  double initial_sum;
  double eps;

  GNN_HOST_DEVICE void begin(StepCount& count) const {
    count.factor[0] = 1 / (1 + static_cast<double>(count.steps - 1) * lr_decay);
  }

  template <class T>
  GNN_HOST_DEVICE T operator()(const Rates<T>& r, T weight, T grad, StateAt<T> state) const {
    const T g = grad + r.weight_decay * weight;
    const T sum = state[0] += g * g;
    return weight - r.lr * r.factor[0] * g / (libm::sqrt(sum + T(initial_sum)) + T(eps));
  }
};

/// Its state is the mean square, then the momentum if it has one, then the mean if it is centred.
template <bool HasMomentum, bool Centered>
struct RmsPropRule {
  double one_minus_alpha, eps, momentum;

  GNN_HOST_DEVICE void begin(StepCount&) const {}

  template <class T>
  GNN_HOST_DEVICE T operator()(const Rates<T>& r, T weight, T grad, StateAt<T> state) const {
    const T g = grad + r.weight_decay * weight;
    T variance = state[0] += T(one_minus_alpha) * (g * g - state[0]);
    if constexpr (Centered) {
      T& mean = state[HasMomentum ? 2 : 1];
      mean += T(one_minus_alpha) * (g - mean);
      // Under a steady gradient, rounding can take the difference below zero.
      variance = variance < mean * mean ? 0 : variance - mean * mean;
    }
    T change = g / (libm::sqrt(variance) + T(eps));
    if constexpr (HasMomentum) change = state[1] = T(momentum) * state[1] + change;
    return weight - r.lr * change;
  }
};

}  // namespace gnn::detail
