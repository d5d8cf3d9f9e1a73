#include <gnn/ops/factories.h>
#include <gnn/train/optimizer.h>

#include <unordered_set>

#include <gnn/ops/arithmetic.h>
#include "gnn/src/backend/dispatch.h"
#include "gnn/src/core/tensor_impl.h"
#include "train/src/step_kernel.h"

namespace gnn {

using namespace detail;

namespace {

// `exact`, if defined, is an earlier fp32 value. It stands wherever it still rounds to `value`.
Tensor master_for(const Tensor& value, const Tensor& exact) {
  if (!exact.defined()) return value.to(DType::Float32);
  const Tensor moved = exact.to(value.device());
  return where(moved.to(value.dtype()) == value, moved, value.to(DType::Float32));
}

}  // namespace

Optimizer::Optimizer(double lr, int state_count)
    : state_count_(state_count),
      device_lr_(zeros({})),
      overflowed_(zeros({}, DType::Int32)),
      skipped_steps_(zeros({}, DType::Int64)) {
  set_lr(lr);
}

void Optimizer::set_lr(double lr) {
  GNN_CHECK(lr >= 0 && std::isfinite(lr), "Optimizer",
            "the learning rate must be finite and not negative, got {}", lr);
  lr_ = lr;
}

void Optimizer::add_parameters(const std::vector<Parameter>& parameters) {
  std::unordered_set<const Storage*> known;
  for (const Slot& slot : slots_) known.insert(&storage_of(slot.parameter));
  for (const Parameter& parameter : parameters) {
    if (parameter.defined() && known.insert(&storage_of(parameter)).second) {
      slots_.push_back({parameter});
    }
  }
}

void Optimizer::zero_grad() const {
  for (const Slot& slot : slots_) slot.parameter.zero_grad();
}

void Optimizer::keep_exact_weights() {
  for (Slot& slot : slots_) {
    const Tensor value = slot.parameter.data().detach();
    if (value.dtype() == DType::Float32) slot.master = value;
  }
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
  const Tensor first = slots_.front().parameter;
  for (Slot& slot : slots_) {
    require_same_device("step", first, slot.parameter);
    const bool trains = slot.parameter.data().requires_grad();
    if (std::exchange(slot.trains, trains) != trains) ++layout_;
    if (prepare(slot)) ++layout_;
  }
  for (Tensor* scalar : {&device_lr_, &overflowed_, &skipped_steps_}) {
    *scalar = scalar->to(first.device());
  }
  if (std::exchange(lr_on_device_, lr_) != lr_) device_lr_.fill_(lr_);
  return layout_;
}

bool Optimizer::prepare(Slot& slot) const {
  const Tensor value = slot.parameter.data().detach();
  const Device device = value.device();
  const bool needs_master = keeps_masters_ && is_half(value.dtype());
  if (slot.seen.defined() && &storage_of(slot.seen) == &storage_of(value) &&
      needs_master == slot.master.defined()) {
    if (needs_master && storage_of(value).version != slot.seen_version) slot.master.copy_(value);
    return false;
  }
  if (!slot.seen.defined()) {
    slot.step_count = zeros({sizeof(StepCount) / sizeof(int64_t)}, DType::Int64, device);
    for (int i = 0; i < state_count_; ++i) {
      slot.state.push_back(zeros(value.shape(), DType::Float32, device));
    }
  }
  slot.step_count = slot.step_count.to(device);
  for (Tensor& state : slot.state) state = state.to(device);
  slot.master = needs_master ? master_for(value, slot.master) : Tensor();
  slot.seen = value;
  slot.seen_version = storage_of(value).version;
  return true;
}

void Optimizer::update(LossScaler* scaler) const {
  const Device device = device_lr_.device();
  std::vector<ParameterBatch> batches;
  bool may_overflow = scaler != nullptr;
  for (const Slot& slot : slots_) {
    const Tensor grad = slot.parameter.grad();
    if (!grad.defined()) continue;
    may_overflow |= grad.dtype() == DType::Float16;
    ParameterView view{.weight = address(slot.seen),
                       .grad = address(grad),
                       .dtype = grad.dtype(),
                       .count = grad.numel(),
                       .master = address<float>(slot.master),
                       .state = {},
                       .step = address<StepCount>(slot.step_count)};
    for (int i = 0; i < state_count_; ++i) view.state[i] = address<float>(slot.state[i]);
    if (batches.empty() || batches.back().size == ParameterBatch::kCapacity) batches.emplace_back();
    batches.back().add(view);
  }

  EndStepKernel end{address<int32_t>(overflowed_), address<int64_t>(skipped_steps_)};
  if (scaler != nullptr) {
    scaler->move_to(device);
    end.loss_scale = address<float>(scaler->scale_);
    end.good_steps = address<int32_t>(scaler->good_steps_);
    end.growth_interval = scaler->growth_interval_;
  }
  if (may_overflow) {
    for (const ParameterBatch& batch : batches) {
      run(device, FindOverflowKernel{batch, end.overflowed});
    }
  }
  for (const ParameterBatch& batch : batches) {
    apply(device, batch, {address<float>(device_lr_), end.loss_scale, end.overflowed});
  }
  if (may_overflow) run(device, end);
}

void Optimizer::finish() {
  for (Slot& slot : slots_) slot.seen_version = ++storage_of(slot.seen).version;
}

}  // namespace gnn
