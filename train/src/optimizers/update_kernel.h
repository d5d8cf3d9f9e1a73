#pragma once

#include <variant>

#include "train/src/optimizers/update_rules.h"

namespace gnn::detail {

struct UpdateRule {
  std::variant<SgdRule<false>, SgdRule<true>, AdamRule, AdagradRule, RmsPropRule<false, false>,
               RmsPropRule<false, true>, RmsPropRule<true, false>, RmsPropRule<true, true>>
      chosen;
};

struct UpdateOperands {
  ParameterBatch batch;
  StepControl control;

  /// Derives parameter `i`'s factors for its next step, which is not counted yet.
  template <class Rule>
  GNN_HOST_DEVICE void set_factors(const Rule& rule, int64_t i) const {
    StepCount* count = batch.step_count(i);
    if (count == nullptr) return;
    StepCount next{count->steps + 1, {}};
    rule.begin(next);
    count->factor[0] = next.factor[0];
    count->factor[1] = next.factor[1];
  }

  GNN_HOST_DEVICE void count_step(int64_t i) const {
    if (StepCount* count = batch.step_count(i)) ++count->steps;
  }

  template <class T>
  GNN_HOST_DEVICE Rates<T> rates_of(const ParameterView& view) const {
    const double* factor = view.step->factor;
    return {T(control.lr[view.group]), T(view.weight_decay), {T(factor[0]), T(factor[1])}};
  }
};

static_assert(sizeof(UpdateOperands) + sizeof(UpdateRule) <= 4096, "CUDA's limit on arguments");

/// Begins a step, and marks it to be skipped if its loss or a gradient overflows.
struct FindOverflowKernel {
  UpdateOperands operands;
  UpdateRule rule;

  void run_cpu() const;
  void run_cuda() const;
};

/// Unscales, clips, updates and rounds a batch of parameters in one pass, unless the step is
/// skipped.
struct UpdateKernel {
  UpdateOperands operands;
  UpdateRule rule;
  bool ends_step;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
