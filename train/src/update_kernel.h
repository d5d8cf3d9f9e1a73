#pragma once

#include <variant>

#include "train/src/update_rules.h"

namespace gnn::detail {

using UpdateRule =
    std::variant<SgdRule<false>, SgdRule<true>, AdamRule, AdagradRule, RmsPropRule<false, false>,
                 RmsPropRule<false, true>, RmsPropRule<true, false>, RmsPropRule<true, true>>;

struct UpdateOperands {
  ParameterBatch batch;
  StepControl control;

  /// Runs before the update, for parameter `i`.
  template <class Rule>
  GNN_HOST_DEVICE void count_step(const Rule& rule, int i) const {
    if (*control.overflowed != 0) return;
    StepCount& count = *batch.views[i].step;
    ++count.steps;
    rule.begin(count);
  }

  GNN_HOST_DEVICE Rates rates_of(const ParameterView& view) const {
    return {
        control.lr[view.group], view.weight_decay, {view.step->factor[0], view.step->factor[1]}};
  }
};

static_assert(sizeof(UpdateOperands) + sizeof(UpdateRule) <= 4096, "CUDA's limit on arguments");

/// Unscales, clips, updates and rounds a batch of parameters in one pass.
struct UpdateKernel {
  UpdateOperands operands;
  UpdateRule rule;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
