#pragma once

#include <gnn/train/fit.h>
#include <gnn/train/optimizer.h>
#include <gnn/train/precision.h>

#include <concepts>

namespace gnn {

struct TrainerOptions {
  Precision precision = {};
  LossScalerOptions loss_scaler = {};
  /// These two are handed to the optimizer.
  std::optional<Schedule> schedule = {};
  std::optional<double> max_grad_norm = {};
  /// An update follows the mean gradient of this many steps, which is summed in fp32.
  int accumulation_steps = 1;
};

/// Trains a model in a chosen precision, with no cast in the model's code.
///
///     gnn::Trainer trainer(net, gnn::Adam({.lr = 0.01}), {.precision = gnn::Precision::fp16()});
///     trainer.step([&] { return gnn::cross_entropy(net.forward(data)[mask], data.y[mask]); });
///
/// In a ProcessGroup, every rank takes every step. The first one copies rank 0's weights to all,
/// and each follows the mean of the ranks' losses, weighed by their shares of the batch.
class Trainer {
 public:
  /// Casts the model if the precision says so. An optimizer with no parameters gets them all.
  template <std::derived_from<Optimizer> Rule>
  Trainer(Module& model, Rule optimizer, const TrainerOptions& options = {})
      : Trainer(model, std::make_unique<Rule>(std::move(optimizer)), options) {}
  Trainer(Module& model, std::unique_ptr<Optimizer> optimizer, const TrainerOptions& options = {});

  /// Creates the model's deferred parameters, if it has any, by running `sample_pass` in evaluation
  /// mode. Without this call, the first step runs its loss once more to the same end.
  void initialize(const std::function<void()>& sample_pass);

  /// Forward, backward and the update, in training mode. Returns the loss, unscaled, on the device.
  ///
  /// If the loss or a gradient is not finite, the update is skipped, and the loss that it returns
  /// is not finite either. Only an overflow in fp16, or one that loss scaling handles, leaves it as
  /// it is.
  Tensor step(const LossFunction& loss);
  /// Updates now from the gradients accumulated so far, if any, as at the end of an epoch.
  void finish_accumulation();

  /// Trains epoch by epoch, after those of `history`, and returns them all. Throws NonFiniteLoss.
  ///
  ///     trainer.fit({.loss = loss, .validate = validate,
  ///                  .monitor = gnn::Monitor{"auc", gnn::Goal::Maximize}, .patience = 20});
  History fit(const FitPlan& plan, History history = {});

  /// Returns `forward()`, run in evaluation mode with no gradient, in the trainer's precision.
  /// For forces and other gradients, start it with `const gnn::GradModeGuard recording(true);`.
  template <class Forward>
  auto evaluate(const Forward& forward) {
    model_.eval();
    const PrecisionGuard precision(precision_.compute);
    const NoGradGuard no_grad;
    const EpilogueGuard epilogues;
    return forward();
  }

  Optimizer& optimizer() { return *optimizer_; }
  /// 1 without loss scaling.
  double loss_scale() const { return scaler_ ? scaler_->current_scale() : 1; }

 private:
  friend class StaticStep;
  friend struct detail::TrainingState;
  Tensor compute_gradients(const LossFunction& loss);
  void update();

  Module& model_;
  std::unique_ptr<Optimizer> optimizer_;
  Precision precision_;
  int accumulation_steps_;
  std::unique_ptr<LossScaler> scaler_;
  bool is_initialized_ = false;
  bool is_distributed_;
  bool ranks_agree_ = false;
};

}  // namespace gnn
