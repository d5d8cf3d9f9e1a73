#pragma once

#include <gnn/nn/parameter.h>
#include <gnn/train/loss_scaler.h>
#include <gnn/train/schedule.h>

#include <map>
#include <string>

namespace gnn {

namespace detail {
struct MasterWeights;
struct ParameterBatch;
class ParameterTable;
struct StepControl;
struct TrainedParameter;
struct UpdateRule;
}  // namespace detail

/// What is left out follows the optimizer's own.
struct ParameterGroupOptions {
  std::optional<double> lr = {};
  std::optional<double> weight_decay = {};
};

/// One parameter in one step, as Optimizer::update_parameter gets it. All tensors are copies on the
/// device that holds the parameter, in fp32, or in float64 if the parameter is. With a row-sparse
/// gradient, `weight`, `grad` and the state hold only the rows that have a gradient.
struct ParameterUpdate {
  /// The master weights of a half parameter. Leave the new weights here.
  Tensor weight;
  /// Unscaled, averaged over accumulated steps and ranks, and clipped.
  Tensor grad;
  /// By the names given to Optimizer's constructor, each shaped as `weight`. Leave the new state
  /// here.
  std::map<std::string, Tensor> state = {};
  /// The group's rate after the schedule, and the number of this parameter's update, from 1. They
  /// are tensors of no dimension, so that a captured step sees them change.
  Tensor lr, step;
  /// The group's. It is up to the rule to apply it.
  double weight_decay;
};

/// What all optimizers share, and the base of your own, which overrides update_parameter. State is
/// fp32, or float64 for that type, and follows a parameter to another device. Half parameters are
/// updated through fp32 master copies, which are made again if the parameter is assigned to.
///
/// A step is skipped if a gradient is NaN, infinite or past 2^63: no weight and no state changes.
/// A row-sparse gradient updates only its rows: the others keep their weights and their state.
class Optimizer {
 public:
  virtual ~Optimizer() = default;
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// Passes over those that it has already. All must be on one device when it steps. A parameter
  /// with row-sparse storage belongs to one optimizer at a time.
  void add_parameters(const std::vector<Parameter>& parameters);
  /// Adds parameters, or moves those that it has, to a new group. Returns the group's number, from
  /// 1; all others are in group 0. A Trainer adds no parameters to an optimizer that has some.
  int add_group(const std::vector<Parameter>& parameters, const ParameterGroupOptions& options);
  bool has_parameters() const { return !slots_.empty(); }
  void zero_grad() const;

  /// Updates the parameters that have a gradient.
  void step() { step_with(nullptr); }
  void step(LossScaler& scaler) { step_with(&scaler); }

  /// The rate of the next step, after the schedule.
  double lr() const { return lr_of_group(0); }
  double lr_of_group(int group) const;
  /// Sets the rate that the schedule starts from.
  void set_lr(double lr) { set_lr_of_group(0, lr); }
  void set_lr_of_group(int group, double lr);

  void set_schedule(const Schedule& schedule) { schedule_ = schedule; }
  /// Trainer::fit advances it after each epoch. In a loop of your own, call its `advance()`.
  Schedule& schedule() { return schedule_; }

  /// Shrinks the gradients of a step, after unscaling, so that the 2-norm of them all is at most
  /// this. The parameters' own gradients stay as they are.
  void set_max_grad_norm(std::optional<double> norm);
  /// That norm in the last step, before clipping. It needs a `max_grad_norm`, which may be
  /// infinite.
  double grad_norm() const;

  void set_master_weights(bool kept);
  /// So far. On a GPU, asking waits for the device; skipping does not.
  int64_t skipped_steps() const { return skipped_steps_.item<int64_t>(); }

 protected:
  /// The rule keeps a tensor of each of `state_names` for each parameter, zero at the start.
  /// Checkpoints hold that state under these names, and `name` to tell optimizers apart.
  Optimizer(std::string name, double lr, double weight_decay,
            std::vector<std::string> state_names = {});

  /// The rule, in tensor ops. Each step calls it once for each parameter that has a gradient, with
  /// no gradients recorded and autocast off. A GPU also runs it in a step that is skipped, on
  /// gradients of zero, and drops what it gives. A replayed StaticStep repeats its ops, and does
  /// not call it.
  virtual void update_parameter(ParameterUpdate& update) const = 0;

 private:
  friend class StaticStep;
  friend class Trainer;
  friend struct detail::TrainingState;

  struct Slot {
    Parameter parameter;
    int group = 0;
    std::shared_ptr<void> claim = {};
    std::shared_ptr<detail::MasterWeights> masters = {};
    /// The value and its master weights, where the last step found them.
    Tensor weight = {}, master = {};
    bool trains = true;
    /// Undefined until it first trains.
    Tensor step_count = {};
    std::vector<Tensor> state = {};
    /// The sum in fp32 of a half parameter's earlier gradients.
    Tensor held = {};
    uint64_t loads = 0;
  };

  const ParameterGroupOptions& group_at(int group) const;
  std::vector<Parameter> parameters() const;
  /// Counts one more gradient for the next step's mean, and keeps half gradients in fp32 till then.
  void hold_gradients();
  void drop_held_gradients();
  /// It first drops those of weights that have been loaded over since.
  bool holds_gradients();
  void step_with(LossScaler* scaler);
  // A step's three parts. A CUDA graph replays the second alone, for as long as the first returns
  // the same layout.
  uint64_t prepare();
  void update(LossScaler* scaler);
  void finish();
  /// Whether anything of the slot's has moved in memory.
  bool prepare(Slot& slot) const;
  /// The slot as the kernels take it, with its gradient.
  detail::TrainedParameter view_of(size_t slot_number) const;
  /// Calls update_parameter, once the step has been checked and counted, and stores its results.
  void run_custom_update(const detail::TrainedParameter& trained,
                         const detail::StepControl& control) const;
  detail::StepControl control_of_step(LossScaler* scaler) const;
  /// Every rank has the gradients of the first `whole_tiles`, and its own of the rest.
  Tensor clip_factor(const std::vector<detail::ParameterBatch>& batches, int64_t whole_tiles,
                     bool has_shards) const;
  /// Whether the last step had a finite loss and a gradient that no loss scale makes finite.
  bool gradient_failed() const;

  std::string name_;
  std::vector<std::string> state_names_;
  std::vector<ParameterGroupOptions> groups_;
  Schedule schedule_;
  std::optional<double> max_grad_norm_;
  bool keeps_masters_ = true;
  std::vector<Slot> slots_;
  int held_gradients_ = 0;
  /// Counts the changes that a captured step would not see.
  uint64_t layout_ = 0;
  std::vector<double> lr_on_device_;
  Tensor device_lr_, status_, skipped_steps_, grad_norm_;
  std::shared_ptr<detail::ParameterTable> table_;
  /// A Trainer's last loss, until its update. The step checks it too, and reports through it.
  Tensor loss_;
  /// The loads that had replaced a graph or a sparse matrix by the last step.
  uint64_t buffer_replacements_ = 0;
  bool has_warned_ = false;
};

/// The base of the built-in optimizers, whose rules are compiled into the step. One kernel checks
/// the gradients of up to 280 parameters, and one more unscales, clips, updates and rounds them.
class FusedOptimizer : public Optimizer {
 protected:
  using Optimizer::Optimizer;

 private:
  friend class Optimizer;
  virtual detail::UpdateRule rule() const = 0;
  /// Never called. It is final, so that no override is silently passed over.
  void update_parameter(ParameterUpdate& /*update*/) const final {}
};

}  // namespace gnn
