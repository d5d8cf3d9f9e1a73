#pragma once

#include <gnn/nn/parameter.h>
#include <gnn/train/loss_scaler.h>

namespace gnn {

namespace detail {
struct ParameterBatch;
struct StepControl;
}  // namespace detail

/// What all optimizers share. Their state is fp32, and follows a parameter to another device.
///
/// Half parameters are updated through fp32 master copies, which are made again if the parameter is
/// assigned to. With loss scaling or fp16 parameters, a step whose gradients overflow is skipped.
class Optimizer {
 public:
  virtual ~Optimizer() = default;
  Optimizer(Optimizer&&) = default;
  Optimizer& operator=(Optimizer&&) = default;

  /// Passes over those that it has already. All must be on one device when it steps.
  void add_parameters(const std::vector<Parameter>& parameters);
  bool has_parameters() const { return !slots_.empty(); }
  void zero_grad() const;

  /// Updates the parameters that have a gradient.
  void step() { step_with(nullptr); }
  void step(LossScaler& scaler) { step_with(&scaler); }

  double lr() const { return lr_; }
  void set_lr(double lr);
  void set_master_weights(bool kept) { keeps_masters_ = kept; }
  int64_t skipped_steps() const { return skipped_steps_.item<int64_t>(); }

 protected:
  /// The rule keeps `state_count` fp32 tensors for each parameter, zero at the start.
  Optimizer(double lr, int state_count);
  virtual void apply(Device device, const detail::ParameterBatch& batch,
                     const detail::StepControl& control) const = 0;

 private:
  friend class StaticStep;
  friend class Trainer;

  struct Slot {
    Parameter parameter;
    /// The value as the last step left it.
    Tensor seen = {};
    uint64_t seen_version = 0;
    bool trains = true;
    Tensor master = {};
    Tensor step_count = {};
    std::vector<Tensor> state = {};
  };

  /// Before a cast to half, so that the master weights start from what the cast rounds away.
  void keep_exact_weights();
  void step_with(LossScaler* scaler);
  // A step's three parts. A CUDA graph replays the second alone, for as long as the first returns
  // the same layout.
  uint64_t prepare();
  void update(LossScaler* scaler) const;
  void finish();
  /// Whether it had to move the slot's state.
  bool prepare(Slot& slot) const;

  double lr_ = 0;
  int state_count_;
  bool keeps_masters_ = true;
  std::vector<Slot> slots_;
  /// Counts the times that a parameter or its state has moved in memory.
  uint64_t layout_ = 0;
  double lr_on_device_ = 0;
  Tensor device_lr_, overflowed_, skipped_steps_;
};

}  // namespace gnn
