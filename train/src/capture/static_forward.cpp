#include <gnn/train/static_forward.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/internal/nn/state_dict.h"
#include "train/src/capture/captured_graph.h"

namespace gnn {

StaticForward::StaticForward(Module& model, std::function<Tensor()> forward)
    : model_(model), forward_(std::move(forward)) {
  GNN_CHECK(forward_ != nullptr, "StaticForward", "the function is null");
}

StaticForward::~StaticForward() = default;

Tensor StaticForward::operator()() {
  model_.eval();
  const NoGradGuard no_grad;
  // An eager call comes before each capture: it fills the caches of graphs and masks. A replay
  // would hide its kernels from a profile, and cannot be part of another capture.
  if (!gpu_ || !can_capture_ || detail::active_profiler != nullptr || detail::is_capturing() ||
      conditions() != conditions_ || (graph_ && graph_->is_stale())) {
    return run_eagerly();
  }
  if (!graph_) {
    graph_ = detail::try_capture("forward pass", *gpu_, [&] {
      const EpilogueGuard epilogues;
      result_ = forward_();
    });
    can_capture_ = graph_ != nullptr;
    if (!can_capture_) return run_eagerly();
  }
  graph_->replay();
  return result_.clone();
}

StaticForward::Conditions StaticForward::conditions() const {
  Conditions now{precision_settings(), {}, detail::count_buffer_replacements()};
  for (const Parameter& parameter : model_.parameters()) {
    now.storages.push_back(&detail::storage_of(detail::ParameterState::of(parameter).value));
  }
  for (const auto& [name, buffer] : model_.named_buffers()) {
    now.storages.push_back(buffer.defined() ? &detail::storage_of(buffer) : nullptr);
  }
  return now;
}

Tensor StaticForward::run_eagerly() {
  result_ = {};
  graph_.reset();
  gpu_.reset();
  const EpilogueGuard epilogues;
  const Tensor result = forward_();
  GNN_CHECK(result.defined(), "StaticForward", "the function gave an undefined tensor");
  if (result.device().is_cuda()) {
    gpu_ = result.device();
    conditions_ = conditions();
  }
  // The function may give a tensor that it will write again.
  return detail::TensorImpl::is_sole_owner(result) ? result.detach() : result.clone();
}

}  // namespace gnn
