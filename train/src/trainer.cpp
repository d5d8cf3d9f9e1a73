#include <gnn/ops/arithmetic.h>
#include <gnn/ranks/ranks.h>
#include <gnn/train/trainer.h>

#include <utility>

#include "distributed/internal/replicas.h"
#include "gnn/internal/autograd/on_parts.h"
#include "gnn/internal/core/tensor_impl.h"
#include "train/src/option_checks.h"

namespace gnn {

Trainer::Trainer(Module& model, std::unique_ptr<Optimizer> optimizer, const TrainerOptions& options)
    : model_(model),
      optimizer_(std::move(optimizer)),
      precision_(options.precision),
      accumulation_steps_(
          detail::at_least("Trainer", "accumulation_steps", options.accumulation_steps, 1)),
      is_distributed_(world_size() > 1) {
  GNN_CHECK(optimizer_ != nullptr, "Trainer", "the optimizer is null");
  if (precision_.loss_scaling) scaler_ = std::make_unique<LossScaler>(options.loss_scaler);
  if (options.schedule) optimizer_->set_schedule(*options.schedule);
  if (options.max_grad_norm) optimizer_->set_max_grad_norm(options.max_grad_norm);
  if (!optimizer_->has_parameters()) optimizer_->add_parameters(model.parameters());
  optimizer_->set_master_weights(precision_.master_weights);
  if (precision_.weights) model.to(*precision_.weights);
}

void Trainer::initialize(const std::function<void()>& sample_pass) {
  if (std::ranges::any_of(model_.parameters(), &Parameter::is_deferred)) {
    model_.eval();
    // Recorded, since a loss may take gradients itself.
    const GradModeGuard recording(true);
    const PrecisionGuard precision(precision_.compute);
    sample_pass();
  }
  is_initialized_ = true;
  ranks_agree_ = false;
}

Tensor Trainer::step(const LossFunction& loss) {
  if (!is_initialized_) initialize(loss);
  if (is_distributed_ && !std::exchange(ranks_agree_, true)) {
    detail::broadcast_model(model_, optimizer_->parameters());
  }
  const Tensor earlier = optimizer_->holds_gradients() ? optimizer_->loss_ : Tensor();
  Tensor value = compute_gradients(loss);
  // The update checks the last loss alone, so one that was not finite is carried on as NaN.
  if (earlier.defined()) value = optimizer_->loss_ = value + earlier.reshape({}) * 0;
  if (accumulation_steps_ > 1) optimizer_->hold_gradients();
  if (accumulation_steps_ == 1 || optimizer_->held_gradients_ == accumulation_steps_) update();
  return value;
}

void Trainer::finish_accumulation() {
  if (optimizer_->holds_gradients()) update();
}

void Trainer::update() {
  if (is_distributed_) detail::exchange_row_gradients(optimizer_->parameters());
  optimizer_->step_with(scaler_.get());
}

Tensor Trainer::compute_gradients(const LossFunction& loss) {
  model_.train();
  if (!optimizer_->holds_gradients()) optimizer_->zero_grad();
  const GradModeGuard recording(true);
  const PrecisionGuard precision(precision_.compute);
  const EpilogueGuard epilogues;
  if (is_distributed_) {
    const auto scale = [&](const Tensor& value) { return scaler_ ? scaler_->scale(value) : value; };
    optimizer_->loss_ = detail::compute_mean_gradients(optimizer_->parameters(), loss, scale);
    return optimizer_->loss_;
  }
  const Tensor value = loss();
  // Of a graph in one part, this process has all of each gradient.
  detail::backward_own_share(scaler_ ? scaler_->scale(value) : value);
  // The update may overwrite it.
  const bool is_own = detail::TensorImpl::is_sole_owner(value);
  return optimizer_->loss_ = is_own ? value.detach() : value.detach().clone();
}

}  // namespace gnn
