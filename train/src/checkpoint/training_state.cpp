#include "train/src/checkpoint/training_state.h"

#include <gnn/ops/factories.h>

#include <set>
#include <unordered_map>

#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {
namespace {

constexpr int64_t kMaxInt = std::numeric_limits<int>::max() - 1;
constexpr int64_t kMaxInt64 = std::numeric_limits<int64_t>::max();
const std::string kSteps = "optimizer/steps";

/// A shared parameter goes by its first name.
class ParameterNames {
 public:
  explicit ParameterNames(const Module& model) {
    for (auto& [name, parameter] : model.named_parameters()) {
      names_.emplace(&ParameterState::of(parameter), std::move(name));
    }
  }

  const std::string& of(const Parameter& parameter) const {
    const auto found = names_.find(&ParameterState::of(parameter));
    GNN_CHECK(found != names_.end(), "checkpoint",
              "the optimizer has a parameter of shape {} that is no part of the Trainer's model; "
              "give the Trainer one Module that holds them all",
              to_string(parameter.shape()));
    return found->second;
  }

 private:
  std::unordered_map<const ParameterState*, std::string> names_;
};

std::string state_path(const std::string& state, const std::string& parameter) {
  return path_in("optimizer/state/" + state, parameter);
}

TrainingState::Restore read_generator(Contents& file) {
  const auto word = [&](const char* path) {
    return static_cast<uint64_t>(file.integer(path, -kMaxInt64 - 1, kMaxInt64));
  };
  return [seed = word("random/seed"), calls = word("random/calls")] {
    set_generator({seed, calls});
  };
}

}  // namespace

void TrainingState::save(const Trainer& trainer, Datasets& into) {
  save_optimizer(trainer, into);
  const Schedule& schedule = trainer.optimizer_->schedule_;
  into["schedule/epoch"] = integer(schedule.epoch_);
  into["schedule/best"] = real(schedule.best_.value_or(NAN));
  into["schedule/bad_epochs"] = integer(schedule.bad_epochs_);
  into["schedule/cooldown_left"] = integer(schedule.cooldown_left_);
  into["schedule/cuts"] = integer(schedule.cuts_);
  if (const LossScaler* scaler = trainer.scaler_.get()) {
    into["loss_scale/scale"] = scaler->scale_;
    into["loss_scale/good_steps"] = scaler->good_steps_;
  }
  const RandomKey next = reserve_random_calls(0);
  into["random/seed"] = integer(static_cast<int64_t>(next.seed));
  into["random/calls"] = integer(static_cast<int64_t>(next.call));
  into["initialized"] = integer(trainer.is_initialized_ ? 1 : 0);
}

void TrainingState::save_optimizer(const Trainer& trainer, Datasets& into) {
  Optimizer& optimizer = *trainer.optimizer_;
  GNN_CHECK(!optimizer.holds_gradients(), "save_checkpoint",
            "{} gradients are waiting for their update; call finish_accumulation() first",
            optimizer.held_gradients_);
  into["optimizer/name"] = optimizer.name_;
  into["optimizer/skipped_steps"] = optimizer.skipped_steps_;
  std::vector<double> rates;
  rates.reserve(optimizer.groups_.size());
  for (const ParameterGroupOptions& group : optimizer.groups_)
    rates.push_back(group.lr.value_or(NAN));
  into["optimizer/lr"] = reals(rates);
  const ParameterNames names(trainer.model_);
  for (const Optimizer::Slot& slot : optimizer.slots_) {
    const std::string& name = names.of(slot.parameter);
    if (!slot.step_count.defined()) continue;
    into[path_in(kSteps, name)] = slot.step_count[0];
    for (size_t i = 0; i < slot.state.size(); ++i) {
      into[state_path(optimizer.state_names_[i], name)] = slot.state[i];
    }
  }
}

TrainingState::Restore TrainingState::read(Contents& file, const StateDict& weights,
                                           Trainer& trainer) {
  Optimizer& optimizer = *trainer.optimizer_;
  const std::vector<Restore> parts = {
      read_optimizer(file, weights, trainer), read_rates(file, optimizer),
      read_schedule(file, optimizer.schedule_), read_scaler(file, trainer.scaler_.get()),
      read_generator(file)};
  return [parts, &trainer, initialized = file.integer("initialized", 0, 1)] {
    for (const Restore& restore : parts) restore();
    trainer.is_initialized_ = initialized == 1;
  };
}

TrainingState::Restore TrainingState::read_optimizer(Contents& file, const StateDict& weights,
                                                     Trainer& trainer) {
  Optimizer& optimizer = *trainer.optimizer_;
  if (const std::string name = file.text("optimizer/name"); name != optimizer.name_) {
    file.add_fault(
        fmt::format("its optimizer is {}, and the Trainer's is {}", name, optimizer.name_));
    return {};
  }
  const ParameterNames names(trainer.model_);
  const std::unordered_map<std::string_view, Tensor> saved(weights.begin(), weights.end());
  const std::vector<std::string> trained = file.names_in(kSteps);
  std::set<std::string> unclaimed(trained.begin(), trained.end());
  std::vector<Optimizer::Slot> slots;
  for (const Optimizer::Slot& old : optimizer.slots_) {
    Optimizer::Slot& slot =
        slots.emplace_back(Optimizer::Slot{old.parameter, old.group, old.claim, old.masters});
    const std::string& name = names.of(slot.parameter);
    const bool has_state = std::ranges::any_of(optimizer.state_names_, [&](const auto& state) {
      return file.has(state_path(state, name));
    });
    if ((unclaimed.erase(name) == 0 && !has_state) || !saved.contains(name)) continue;
    std::vector<int64_t> words(kStepCountWords);
    words[0] = file.integer(path_in(kSteps, name), 0, kMaxInt64 / 2);
    slot.step_count = tensor(words);
    for (const std::string& state : optimizer.state_names_) {
      const Tensor& values = slot.state.emplace_back(file.tensor(state_path(state, name)));
      const Shape& shape = saved.at(name).shape();
      if (values.defined() && (!values.is_floating() || values.shape() != shape)) {
        file.add_fault(fmt::format("'{}' is {}, and not floating {}", state_path(state, name),
                                   describe(values), to_string(shape)));
      }
    }
  }
  for (const std::string& name : unclaimed) {
    file.add_fault(fmt::format("'{}' has optimizer state, and is not in the optimizer", name));
  }
  const int64_t skipped = file.integer("optimizer/skipped_steps", 0, kMaxInt64 / 2);
  return [&optimizer, slots, skipped] {
    optimizer.slots_ = slots;
    optimizer.skipped_steps_ = tensor(std::vector{skipped}, {});
    optimizer.drop_held_gradients();
    ++optimizer.layout_;
  };
}

TrainingState::Restore TrainingState::read_rates(Contents& file, Optimizer& optimizer) {
  const std::vector<double> rates = file.reals("optimizer/lr");
  const auto is_bad = [](double lr) { return lr < 0 || std::isinf(lr); };
  if (rates.size() != optimizer.groups_.size()) {
    file.add_fault(fmt::format("its optimizer has {} parameter groups, and the Trainer's has {}",
                               rates.size(), optimizer.groups_.size()));
  } else if (std::isnan(rates[0]) || std::ranges::any_of(rates, is_bad)) {
    file.add_fault("'optimizer/lr' holds a rate that is negative or not finite");
  }
  return [&optimizer, rates] {
    for (size_t i = 0; i < rates.size(); ++i) {
      optimizer.groups_[i].lr = std::isnan(rates[i]) ? std::nullopt : std::optional(rates[i]);
    }
  };
}

TrainingState::Restore TrainingState::read_schedule(Contents& file, Schedule& schedule) {
  const auto count = [&](const std::string& name) {
    return static_cast<int>(file.integer("schedule/" + name, 0, kMaxInt));
  };
  Schedule saved = schedule;
  const double best = file.real("schedule/best");
  saved.best_ = std::isnan(best) ? std::nullopt : std::optional(best);
  saved.epoch_ = count("epoch");
  saved.bad_epochs_ = count("bad_epochs");
  saved.cooldown_left_ = count("cooldown_left");
  saved.cuts_ = count("cuts");
  return [&schedule, saved] { schedule = saved; };
}

TrainingState::Restore TrainingState::read_scaler(Contents& file, LossScaler* scaler) {
  // The run may go on in another precision.
  if (scaler == nullptr || !file.has("loss_scale/scale")) return [] {};
  const double scale = file.real("loss_scale/scale");
  if (std::isnan(scale) || scale < kSmallestLossScale || scale > kLargestLossScale) {
    file.add_fault(fmt::format("the loss scale {} is outside [2^-24, 2^24]", scale));
  }
  const auto good_steps = static_cast<double>(file.integer("loss_scale/good_steps", 0, kMaxInt));
  return [=] {
    scaler->scale_ = full({}, scale);
    scaler->good_steps_ = full({}, good_steps, DType::Int32);
  };
}

}  // namespace gnn::detail
