#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/optimizer.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/nn/parameter_state.h"
#include "gnn/src/ops/copy.h"
#include "gnn/src/ranks/job.h"
#include "train/src/step_kernel.h"

namespace gnn {

using namespace detail;

namespace {

Work reading_gradients(const ParameterBatch& batch) {
  Work work;
  for (int i = 0; active_profiler != nullptr && i < batch.size; ++i) {
    work.bytes += static_cast<double>(batch.views[i].count * size_of(batch.views[i].grad_dtype));
  }
  return work;
}

bool is_same_memory(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() ? &storage_of(a) == &storage_of(b) : a.defined() == b.defined();
}

void append(std::vector<ParameterBatch>& batches, const ParameterView& view) {
  if (batches.empty() || batches.back().size == ParameterBatch::kCapacity) batches.emplace_back();
  batches.back().add(view);
}

Tensor plus(const Tensor& total, const Tensor& part) {
  if (!total.defined() || !part.defined()) return total.defined() ? total : part;
  return total.to(part.device()) + widened(part);
}

Tensor sum_of_squares(const std::vector<ParameterBatch>& batches, const StepControl& control,
                      Device device) {
  int64_t tiles = 0;
  for (const ParameterBatch& batch : batches) tiles += batch.tiles();
  const Tensor squares = empty({tiles}, DType::Float32, device);
  float* next = address<float>(squares);
  for (const ParameterBatch& batch : batches) {
    run(device, SquaresKernel{batch, control, next}, reading_gradients(batch));
    next += batch.tiles();
  }
  return sum(squares);
}

/// With ids that count from the first row that this rank holds.
RowSparseGrad gradient_of_held_rows(const Parameter& parameter) {
  const ParameterState& state = ParameterState::of(parameter);
  RowSparseGrad grad = parameter.row_sparse_grad();
  if (!state.sharded_rows || !grad.defined()) return grad;
  GNN_CHECK(state.store->is_exchanged(), "step",
            "{} is sharded, and only a Trainer brings its gradients to their owners",
            state.title());
  return {grad.row_ids - own_rows(*state.sharded_rows).first, grad.rows};
}

}  // namespace

void Optimizer::hold_gradients() {
  for (Slot& slot : slots_) {
    const Parameter& parameter = slot.parameter;
    const ParameterState& state = ParameterState::of(parameter);
    slot.loads = state.loads;
    if (!is_half(parameter.dtype())) continue;
    if (state.store) {
      // That moves the gradient of a use of the whole table into the store.
      if (state.value.grad().defined()) parameter.row_sparse_grad();
      continue;
    }
    if (parameter.grad().defined()) slot.held = widened(plus(slot.held, parameter.grad()));
    parameter.zero_grad();
  }
  ++held_gradients_;
}

void Optimizer::drop_held_gradients() {
  held_gradients_ = 0;
  for (Slot& slot : slots_) slot.held = {};
}

bool Optimizer::holds_gradients() {
  const auto was_loaded = [](const Slot& slot) {
    return slot.loads != ParameterState::of(slot.parameter).loads;
  };
  if (held_gradients_ > 0 && std::ranges::any_of(slots_, was_loaded)) drop_held_gradients();
  return held_gradients_ > 0;
}

void Optimizer::step_with(LossScaler* scaler) {
  prepare();
  update(scaler);
  finish();
}

uint64_t Optimizer::prepare() {
  require_eager("another optimizer's step");
  GNN_CHECK(!slots_.empty(), "step",
            "the optimizer has no parameters; give it model.parameters(), or give it to a Trainer");
  const ParameterState& first = ParameterState::of(slots_.front().parameter);
  for (Slot& slot : slots_) {
    const ParameterState& state = ParameterState::of(slot.parameter);
    GNN_CHECK(state.device == first.device, "step", "{} is on {}, but {} is on {}", state.title(),
              to_string(state.device), first.title(), to_string(first.device));
    const bool trains = slot.parameter.requires_grad() && !slot.parameter.is_deferred();
    if (std::exchange(slot.trains, trains) != trains) ++layout_;
    if (trains && prepare(slot)) ++layout_;
  }
  for (Tensor* scalar : {&device_lr_, &overflowed_, &skipped_steps_, &grad_norm_}) {
    *scalar = scalar->to(first.device);
  }
  std::vector<float> rates(groups_.size());
  for (int i = 0; i < std::ssize(rates); ++i) rates[i] = static_cast<float>(lr_of_group(i));
  if (rates != lr_on_device_) {
    if (device_lr_.numel() != std::ssize(rates)) {
      device_lr_ = empty({std::ssize(rates)}, DType::Float32, first.device);
    }
    for (int i = 0; i < std::ssize(rates); ++i) device_lr_[i].fill_(rates[i]);
    lr_on_device_ = rates;
  }
  return layout_;
}

bool Optimizer::prepare(Slot& slot) const {
  ParameterState& parameter = ParameterState::of(slot.parameter);
  if (slot.masters) parameter.refresh(*slot.masters);
  const Tensor master = slot.masters ? slot.masters->values : Tensor();
  if (is_same_memory(slot.weight, parameter.value) && is_same_memory(slot.master, master)) {
    return false;
  }
  const Device device = parameter.value.device();
  while (slot.state.size() < state_names_.size()) {
    slot.state.push_back(zeros(parameter.value.shape(), DType::Float32, device));
  }
  for (Tensor& state : slot.state) state = state.to(device);
  slot.step_count = slot.step_count.defined() ? slot.step_count.to(device)
                                              : zeros({kStepCountWords}, DType::Int64, device);
  slot.weight = parameter.value.detach();
  slot.master = master;
  return true;
}

std::optional<ParameterView> Optimizer::view_of(const Slot& slot, RowSparseGrad& kept) const {
  if (!slot.trains) return std::nullopt;
  const bool is_sparse = ParameterState::of(slot.parameter).store != nullptr;
  const auto [ids, grad] = is_sparse ? gradient_of_held_rows(slot.parameter)
                                     : RowSparseGrad{{}, plus(slot.held, slot.parameter.grad())};
  if (!grad.defined()) return std::nullopt;
  kept = {ids, grad};
  ParameterView view{.weight = address(slot.weight),
                     .grad = address(grad),
                     .count = grad.numel(),
                     .master = address<float>(slot.master),
                     .state = {},
                     .step = address<StepCount>(slot.step_count),
                     .row_ids = address<int64_t>(ids),
                     .row_width = is_sparse ? row_width(grad.shape()) : 0,
                     .group = slot.group,
                     .weight_decay = static_cast<float>(groups_[slot.group].weight_decay.value_or(
                         groups_[0].weight_decay.value_or(0))),
                     .dtype = slot.weight.dtype(),
                     .grad_dtype = grad.dtype()};
  for (size_t i = 0; i < slot.state.size(); ++i) view.state[i] = address<float>(slot.state[i]);
  return view;
}

Tensor Optimizer::clip_factor(const std::vector<ParameterBatch>& whole,
                              const std::vector<ParameterBatch>& shards,
                              const StepControl& control) const {
  if (!max_grad_norm_) return {};
  Tensor norm = grad_norm_;
  Tensor squares = sum_of_squares(whole, control, norm.device());
  if (!shards.empty()) {
    const Tensor of_shards = sum_of_squares(shards, control, norm.device());
    running_job().sum(of_shards);
    squares += of_shards;
  }
  norm.copy_(sqrt(squares));
  // PyTorch's guard against a norm of 0.
  return minimum(*max_grad_norm_ / (norm + 1e-6), 1);
}

void Optimizer::update(LossScaler* scaler) const {
  const Device device = device_lr_.device();
  // Gradients are searched and measured on the device. A table on the host then gets its own there.
  std::vector<ParameterBatch> whole, shards, on_device, on_host;
  std::vector<Tensor> kept;
  const auto keep = [&](const Tensor& tensor) { return address(kept.emplace_back(tensor)); };
  const auto host_copy = [&](const Tensor& tensor) {
    return tensor.defined() ? keep(tensor.to(Device::cpu())) : nullptr;
  };
  bool may_overflow = scaler != nullptr;
  for (const Slot& slot : slots_) {
    RowSparseGrad grad;
    std::optional<ParameterView> view = view_of(slot, grad);
    if (!view) continue;
    keep(grad.rows);
    keep(grad.row_ids);
    may_overflow |= view->dtype == DType::Float16;
    append(ParameterState::of(slot.parameter).sharded_rows ? shards : whole, *view);
    if (slot.weight.device() != device) {
      view->grad = host_copy(grad.rows);
      view->row_ids = static_cast<int64_t*>(host_copy(grad.row_ids));
    }
    append(slot.weight.device() == device ? on_device : on_host, *view);
  }

  EndStepKernel end{address<int32_t>(overflowed_), address<int64_t>(skipped_steps_)};
  if (scaler != nullptr) {
    scaler->move_to(device);
    end.loss_scale = address<float>(scaler->scale_);
    end.good_steps = address<int32_t>(scaler->good_steps_);
    end.growth_interval = scaler->growth_interval_;
  }
  if (may_overflow) {
    for (const auto* batches : {&whole, &shards}) {
      for (const ParameterBatch& batch : *batches) {
        run(device, FindOverflowKernel{batch, end.overflowed}, reading_gradients(batch));
      }
    }
    if (!shards.empty()) running_job().sum(overflowed_);
  }
  StepControl control{address<float>(device_lr_), end.loss_scale, nullptr, end.overflowed,
                      1 / static_cast<float>(std::max(1, held_gradients_))};
  const Tensor clip = clip_factor(whole, shards, control);
  control.clip = address<float>(clip);
  for (const ParameterBatch& batch : on_device) apply(device, batch, control);
  for (const ParameterBatch& batch : on_host) {
    apply(Device::cpu(), batch,
          {lr_on_device_.data(),
           static_cast<float*>(host_copy(scaler != nullptr ? scaler->scale_ : Tensor())),
           static_cast<float*>(host_copy(clip)), static_cast<int32_t*>(host_copy(overflowed_)),
           control.share});
  }
  if (may_overflow) run(device, end);
}

void Optimizer::finish() {
  drop_held_gradients();
  for (const Slot& slot : slots_) {
    if (!slot.trains) continue;
    const uint64_t version = ++storage_of(slot.weight).version;
    if (slot.masters) slot.masters->version = version;
  }
}

}  // namespace gnn
