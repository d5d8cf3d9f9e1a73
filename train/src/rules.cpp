// Each optimizer's checks, and the rule that it hands to the one update kernel.

#include <gnn/train/adagrad.h>
#include <gnn/train/adam.h>
#include <gnn/train/rmsprop.h>
#include <gnn/train/sgd.h>

#include "gnn/src/backend/dispatch.h"
#include "train/src/option_checks.h"
#include "train/src/update_kernel.h"

namespace gnn {

using namespace detail;

namespace {

void run_update(Device device, const UpdateOperands& operands, const UpdateRule& rule) {
  Work work;
  for (int i = 0; active_profiler != nullptr && i < operands.batch.size; ++i) {
    const ParameterView& view = operands.batch.views[i];
    const auto arrays =
        2 + std::ranges::count_if(view.state, [](const float* state) { return state != nullptr; });
    // The gradient is read; the weights and each state are read and written.
    work.bytes += static_cast<double>(view.count * sizeof(float) * (2 * arrays - 1));
  }
  run(device, UpdateKernel{operands, rule}, work);
}

using Names = std::vector<std::string>;

float narrow(double value) { return static_cast<float>(value); }

template <class Options>
void check_adam(std::string_view op, const Options& options) {
  for (const double beta : {options.beta1, options.beta2}) {
    GNN_CHECK(beta >= 0 && beta < 1, op, "the beta {} is outside [0, 1)", beta);
  }
  not_negative(op, "eps", options.eps);
}

template <class Options>
AdamRule adam_rule(const Options& options, bool decoupled) {
  return {options.beta1,       options.beta2, narrow(1 - options.beta1), narrow(1 - options.beta2),
          narrow(options.eps), decoupled};
}

Names rmsprop_state(const RMSpropOptions& options) {
  Names names = {"square_avg"};
  if (options.momentum > 0) names.emplace_back("momentum_buffer");
  if (options.centered) names.emplace_back("grad_avg");
  return names;
}

template <bool HasMomentum>
UpdateRule rmsprop_rule(const RMSpropOptions& options) {
  const float rest = narrow(1 - options.alpha);
  const float eps = narrow(options.eps);
  const float momentum = narrow(options.momentum);
  if (options.centered) return RmsPropRule<HasMomentum, true>{rest, eps, momentum};
  return RmsPropRule<HasMomentum, false>{rest, eps, momentum};
}

}  // namespace

SGD::SGD(const SGDOptions& options)
    : Optimizer("SGD", options.lr, options.weight_decay,
                options.momentum > 0 ? Names{"momentum_buffer"} : Names()),
      options_(options) {
  not_negative("SGD", "momentum", options.momentum);
  GNN_CHECK(options.dampening >= 0 && options.dampening <= 1, "SGD",
            "the dampening {} is outside [0, 1]", options.dampening);
  GNN_CHECK(!options.nesterov || (options.momentum > 0 && options.dampening == 0), "SGD",
            "nesterov needs a momentum above 0, and no dampening");
}

void SGD::apply(Device device, const ParameterBatch& batch, const StepControl& control) const {
  UpdateRule rule = SgdRule<false>();
  if (options_.momentum > 0) {
    rule = SgdRule<true>{narrow(options_.momentum), narrow(options_.dampening), options_.nesterov};
  }
  run_update(device, {batch, control}, rule);
}

Adam::Adam(const AdamOptions& options)
    : Optimizer("Adam", options.lr, options.weight_decay, {"exp_avg", "exp_avg_sq"}),
      options_(options) {
  check_adam("Adam", options);
}

void Adam::apply(Device device, const ParameterBatch& batch, const StepControl& control) const {
  run_update(device, {batch, control}, adam_rule(options_, false));
}

AdamW::AdamW(const AdamWOptions& options)
    : Optimizer("AdamW", options.lr, options.weight_decay, {"exp_avg", "exp_avg_sq"}),
      options_(options) {
  check_adam("AdamW", options);
}

void AdamW::apply(Device device, const ParameterBatch& batch, const StepControl& control) const {
  run_update(device, {batch, control}, adam_rule(options_, true));
}

Adagrad::Adagrad(const AdagradOptions& options)
    : Optimizer("Adagrad", options.lr, options.weight_decay, {"sum"}), options_(options) {
  not_negative("Adagrad", "lr_decay", options.lr_decay);
  not_negative("Adagrad", "initial_accumulator_value", options.initial_accumulator_value);
  not_negative("Adagrad", "eps", options.eps);
}

void Adagrad::apply(Device device, const ParameterBatch& batch, const StepControl& control) const {
  const AdagradRule rule{options_.lr_decay, narrow(options_.initial_accumulator_value),
                         narrow(options_.eps)};
  run_update(device, {batch, control}, rule);
}

RMSprop::RMSprop(const RMSpropOptions& options)
    : Optimizer("RMSprop", options.lr, options.weight_decay, rmsprop_state(options)),
      options_(options) {
  GNN_CHECK(options.alpha >= 0 && options.alpha < 1, "RMSprop", "the alpha {} is outside [0, 1)",
            options.alpha);
  not_negative("RMSprop", "eps", options.eps);
  not_negative("RMSprop", "momentum", options.momentum);
}

void RMSprop::apply(Device device, const ParameterBatch& batch, const StepControl& control) const {
  const UpdateRule rule =
      options_.momentum > 0 ? rmsprop_rule<true>(options_) : rmsprop_rule<false>(options_);
  run_update(device, {batch, control}, rule);
}

}  // namespace gnn
