// Each optimizer's checks, and the rule that it hands to the one update kernel.

#include <gnn/train/adagrad.h>
#include <gnn/train/adam.h>
#include <gnn/train/rmsprop.h>
#include <gnn/train/sgd.h>

#include "train/src/optimizers/update_kernel.h"
#include "train/src/option_checks.h"

namespace gnn {

using namespace detail;

namespace {

using Names = std::vector<std::string>;

template <class Options>
void check_adam(std::string_view op, const Options& options) {
  for (const double beta : {options.beta1, options.beta2}) {
    GNN_CHECK(beta >= 0 && beta < 1, op, "the beta {} is outside [0, 1)", beta);
  }
  not_negative(op, "eps", options.eps);
}

template <class Options>
AdamRule adam_rule(const Options& options, bool decoupled) {
  return {options.beta1,     options.beta2, 1 - options.beta1,
          1 - options.beta2, options.eps,   decoupled};
}

Names rmsprop_state(const RMSpropOptions& options) {
  Names names = {"square_avg"};
  if (options.momentum > 0) names.emplace_back("momentum_buffer");
  if (options.centered) names.emplace_back("grad_avg");
  return names;
}

template <bool HasMomentum>
UpdateRule rmsprop_rule(const RMSpropOptions& options) {
  const double rest = 1 - options.alpha;
  const double eps = options.eps;
  const double momentum = options.momentum;
  if (options.centered) return {RmsPropRule<HasMomentum, true>{rest, eps, momentum}};
  return {RmsPropRule<HasMomentum, false>{rest, eps, momentum}};
}

}  // namespace

SGD::SGD(const SGDOptions& options)
    : FusedOptimizer("SGD", options.lr, options.weight_decay,
                     options.momentum > 0 ? Names{"momentum_buffer"} : Names()),
      options_(options) {
  not_negative("SGD", "momentum", options.momentum);
  GNN_CHECK(options.dampening >= 0 && options.dampening <= 1, "SGD",
            "the dampening {} is outside [0, 1]", options.dampening);
  GNN_CHECK(!options.nesterov || (options.momentum > 0 && options.dampening == 0), "SGD",
            "nesterov needs a momentum above 0, and no dampening");
}

UpdateRule SGD::rule() const {
  if (options_.momentum == 0) return {SgdRule<false>()};
  return {SgdRule<true>{options_.momentum, options_.dampening, options_.nesterov}};
}

Adam::Adam(const AdamOptions& options)
    : FusedOptimizer("Adam", options.lr, options.weight_decay, {"exp_avg", "exp_avg_sq"}),
      options_(options) {
  check_adam("Adam", options);
}

UpdateRule Adam::rule() const { return {adam_rule(options_, false)}; }

AdamW::AdamW(const AdamWOptions& options)
    : FusedOptimizer("AdamW", options.lr, options.weight_decay, {"exp_avg", "exp_avg_sq"}),
      options_(options) {
  check_adam("AdamW", options);
}

UpdateRule AdamW::rule() const { return {adam_rule(options_, true)}; }

Adagrad::Adagrad(const AdagradOptions& options)
    : FusedOptimizer("Adagrad", options.lr, options.weight_decay, {"sum"}), options_(options) {
  not_negative("Adagrad", "lr_decay", options.lr_decay);
  not_negative("Adagrad", "initial_accumulator_value", options.initial_accumulator_value);
  not_negative("Adagrad", "eps", options.eps);
}

UpdateRule Adagrad::rule() const {
  return {AdagradRule{options_.lr_decay, options_.initial_accumulator_value, options_.eps}};
}

RMSprop::RMSprop(const RMSpropOptions& options)
    : FusedOptimizer("RMSprop", options.lr, options.weight_decay, rmsprop_state(options)),
      options_(options) {
  GNN_CHECK(options.alpha >= 0 && options.alpha < 1, "RMSprop", "the alpha {} is outside [0, 1)",
            options.alpha);
  not_negative("RMSprop", "eps", options.eps);
  not_negative("RMSprop", "momentum", options.momentum);
}

UpdateRule RMSprop::rule() const {
  return options_.momentum > 0 ? rmsprop_rule<true>(options_) : rmsprop_rule<false>(options_);
}

}  // namespace gnn
