#include <gnn/train/static_step.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/tensor_impl.h"
#include "train/src/capture/captured_graph.h"

namespace gnn {

StaticStep::StaticStep(Trainer& trainer, LossFunction loss)
    : trainer_(trainer), loss_function_(std::move(loss)), can_capture_(!trainer.is_distributed_) {}

StaticStep::~StaticStep() = default;

Tensor StaticStep::operator()() {
  Optimizer& optimizer = *trainer_.optimizer_;
  if (detail::active_profiler != nullptr) graph_.reset();  // a replay would hide its kernels
  // An eager step comes before each capture: it fills the caches of graphs and masks.
  if (can_capture_ && detail::active_profiler == nullptr && loss_.defined() &&
      loss_.device().is_cuda()) {
    if (optimizer.prepare() != prepared_layout_ || (graph_ && graph_->is_stale())) {
      graph_.reset();
    } else if (!graph_) {
      capture();
    }
  }
  if (!graph_) {
    loss_ = trainer_.step(loss_function_);
    prepared_layout_ = optimizer.layout_;
    return loss_;
  }
  trainer_.model_.train();
  graph_->replay();
  optimizer.finish();
  for (const auto& [parameter, grad] : gradients_) {
    detail::TensorImpl::of(parameter).node->grad = grad;
  }
  return loss_.clone();
}

void StaticStep::capture() {
  graph_ = detail::try_capture("step", loss_.device(), [&] {
    GNN_CHECK(trainer_.accumulation_steps_ == 1, "capture", "it accumulates gradients");
    loss_ = trainer_.compute_gradients(loss_function_);
    trainer_.optimizer_->update(trainer_.scaler_.get());
  });
  can_capture_ = graph_ != nullptr;
  if (!can_capture_) return;
  gradients_.clear();
  for (const Optimizer::Slot& slot : trainer_.optimizer_->slots_) {
    const bool is_dense = slot.parameter.options().grad_storage == StorageKind::Dense;
    if (slot.trains && is_dense) gradients_.emplace_back(slot.parameter, slot.parameter.grad());
  }
}

}  // namespace gnn
