#pragma once

#include <gnn/nn/module.h>
#include <gnn/train/optimizer.h>
#include <gnn/train/precision.h>

#include <concepts>

namespace gnn {

/// Runs the model and returns one number to minimise.
using LossFunction = std::function<Tensor()>;

struct TrainerOptions {
  Precision precision = {};
  LossScalerOptions loss_scaler = {};
};

/// Trains a model in a chosen precision, with no cast in the model's code.
///
///     gnn::Trainer trainer(net, gnn::Adam({.lr = 0.01}), {.precision = gnn::Precision::fp16()});
///     trainer.step([&] { return gnn::cross_entropy(net.forward(data)[mask], data.y[mask]); });
class Trainer {
 public:
  /// Casts the model if the precision says so. An optimizer with no parameters gets them all.
  template <std::derived_from<Optimizer> Rule>
  Trainer(Module& model, Rule optimizer, const TrainerOptions& options = {})
      : Trainer(model, std::make_unique<Rule>(std::move(optimizer)), options) {}
  Trainer(Module& model, std::unique_ptr<Optimizer> optimizer, const TrainerOptions& options = {});

  /// One update, in training mode. Returns the loss, unscaled, on the device.
  Tensor step(const LossFunction& loss);

  /// Returns `forward()`, run in evaluation mode with no gradient, in the trainer's precision.
  template <class Forward>
  auto evaluate(const Forward& forward) {
    model_.eval();
    const PrecisionGuard precision(precision_.compute);
    const NoGradGuard no_grad;
    return forward();
  }

  Optimizer& optimizer() { return *optimizer_; }
  /// 1 without loss scaling.
  double loss_scale() const { return scaler_ ? scaler_->current_scale() : 1; }

 private:
  friend class StaticStep;
  Tensor compute_gradients(const LossFunction& loss);

  Module& model_;
  std::unique_ptr<Optimizer> optimizer_;
  Precision precision_;
  std::unique_ptr<LossScaler> scaler_;
};

}  // namespace gnn
