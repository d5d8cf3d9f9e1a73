// An optimizer's parameters and options. Its step is in optimizer_step.cpp.

#include <gnn/ops/factories.h>
#include <gnn/train/optimizer.h>

#include <cctype>
#include <unordered_set>
#include <utility>

#include "gnn/internal/nn/parameter_state.h"
#include "train/src/optimizers/parameter_table.h"
#include "train/src/optimizers/step_kernel.h"
#include "train/src/option_checks.h"

namespace gnn {

using namespace detail;

namespace {

using ParameterSet = std::unordered_set<const ParameterState*>;

}  // namespace

Optimizer::Optimizer(std::string name, double lr, double weight_decay,
                     std::vector<std::string> state_names)
    : name_(std::move(name)),
      state_names_(std::move(state_names)),
      groups_{{.weight_decay = not_negative(name_, "weight_decay", weight_decay)}},
      device_lr_(zeros({1}, DType::Float64)),
      status_(zeros({kStepStatusWords}, DType::Int32)),
      skipped_steps_(zeros({}, DType::Int64)),
      grad_norm_(zeros({}, DType::Float64)),
      table_(std::make_shared<ParameterTable>()) {
  set_lr(lr);
  // They become paths in a checkpoint.
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (const std::string& state : state_names_) {
    GNN_CHECK(!state.empty() && std::ranges::all_of(state, is_plain) &&
                  std::ranges::count(state_names_, state) == 1,
              name_, "each state needs its own name of letters, digits and '_', got '{}'", state);
  }
}

void Optimizer::add_parameters(const std::vector<Parameter>& parameters) {
  ParameterSet known;
  for (const Slot& slot : slots_) known.insert(&ParameterState::of(slot.parameter));
  // Apart at first, so that a refusal gives up the claims made before it.
  std::vector<Slot> added;
  for (const Parameter& parameter : parameters) {
    if (!parameter.defined() || !known.insert(&ParameterState::of(parameter)).second) continue;
    ParameterState& state = ParameterState::of(parameter);
    Slot& slot = added.emplace_back(Slot{.parameter = parameter, .loads = state.loads});
    if (state.options.storage == StorageKind::RowSparse) {
      GNN_CHECK(state.claim.expired(), name_,
                "{} is row-sparse and belongs to another Trainer or optimizer; destroy that one "
                "first",
                state.title());
      state.claim = slot.claim = std::make_shared<bool>();
    }
    // Held from now on, so that they start from what a later cast to half rounds away.
    if (keeps_masters_) slot.masters = state.shared_masters();
  }
  slots_.insert(slots_.end(), added.begin(), added.end());
}

int Optimizer::add_group(const std::vector<Parameter>& parameters,
                         const ParameterGroupOptions& options) {
  not_negative(name_, "the learning rate", options.lr.value_or(0));
  not_negative(name_, "weight_decay", options.weight_decay.value_or(0));
  add_parameters(parameters);
  const auto group = static_cast<int>(groups_.size());
  groups_.push_back(options);
  ParameterSet members;
  for (const Parameter& parameter : parameters) {
    if (parameter.defined()) members.insert(&ParameterState::of(parameter));
  }
  for (Slot& slot : slots_) {
    if (members.contains(&ParameterState::of(slot.parameter))) slot.group = group;
  }
  ++layout_;
  return group;
}

std::vector<Parameter> Optimizer::parameters() const {
  std::vector<Parameter> all(slots_.size());
  std::ranges::transform(slots_, all.begin(), &Slot::parameter);
  return all;
}

void Optimizer::zero_grad() const {
  for (const Slot& slot : slots_) slot.parameter.zero_grad();
}

const ParameterGroupOptions& Optimizer::group_at(int group) const {
  GNN_CHECK(group >= 0 && group < std::ssize(groups_), name_,
            "there is no group {}; they are numbered 0 to {}", group, groups_.size() - 1);
  return groups_[group];
}

double Optimizer::lr_of_group(int group) const {
  return schedule_.rate(group_at(group).lr.value_or(groups_[0].lr.value_or(0)));
}

void Optimizer::set_lr_of_group(int group, double lr) {
  group_at(group);
  groups_[group].lr = not_negative(name_, "the learning rate", lr);
}

void Optimizer::set_max_grad_norm(std::optional<double> norm) {
  GNN_CHECK(norm.value_or(1) > 0, name_, "max_grad_norm must be above 0, got {}", norm.value_or(1));
  if (std::exchange(max_grad_norm_, norm) != norm) ++layout_;
}

double Optimizer::grad_norm() const {
  GNN_CHECK(max_grad_norm_, name_, "the norm is computed only with a max_grad_norm");
  return grad_norm_.item<double>();
}

void Optimizer::set_master_weights(bool kept) {
  keeps_masters_ = kept;
  for (Slot& slot : slots_) {
    slot.masters = kept ? ParameterState::of(slot.parameter).shared_masters() : nullptr;
  }
}

}  // namespace gnn
