#include <gnn/train/trainer.h>

#include "gnn/src/base/check.h"

namespace gnn {

Trainer::Trainer(Module& model, std::unique_ptr<Optimizer> optimizer, const TrainerOptions& options)
    : model_(model), optimizer_(std::move(optimizer)), precision_(options.precision) {
  GNN_CHECK(optimizer_ != nullptr, "Trainer", "the optimizer is null");
  if (precision_.loss_scaling) scaler_ = std::make_unique<LossScaler>(options.loss_scaler);
  if (!optimizer_->has_parameters()) optimizer_->add_parameters(model.parameters());
  optimizer_->set_master_weights(precision_.master_weights);
  if (!precision_.weights) return;
  if (precision_.master_weights && is_half(*precision_.weights)) optimizer_->keep_exact_weights();
  model.to(*precision_.weights);
}

Tensor Trainer::step(const LossFunction& loss) {
  Tensor value = compute_gradients(loss);
  scaler_ ? optimizer_->step(*scaler_) : optimizer_->step();
  return value;
}

Tensor Trainer::compute_gradients(const LossFunction& loss) {
  model_.train();
  optimizer_->zero_grad();
  const GradModeGuard recording(true);
  const PrecisionGuard precision(precision_.compute);
  const Tensor value = loss();
  (scaler_ ? scaler_->scale(value) : value).backward();
  return value.detach();
}

}  // namespace gnn
