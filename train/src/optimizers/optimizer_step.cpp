#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/optimizer.h>

#include "distributed/internal/replicas.h"
#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/internal/nn/state_dict.h"
#include "gnn/internal/ops/copy.h"
#include "train/src/optimizers/parameter_table.h"
#include "train/src/optimizers/update_kernel.h"

namespace gnn {

using namespace detail;

namespace {

Work reading_gradients(const ParameterBatch& batch) {
  return {.bytes = static_cast<double>(batch.grad_bytes)};
}

// The gradient is read; the weights and each state are read and written.
Work updating_parameters(const ParameterBatch& batch, size_t states) {
  return {.bytes = static_cast<double>(batch.grad_count * sizeof(float) * (3 + 2 * states))};
}

bool is_same_memory(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() ? &storage_of(a) == &storage_of(b) : a.defined() == b.defined();
}

/// A batch whose update counts each parameter's step, and changes no weight.
ParameterBatch without_tiles(ParameterBatch batch) {
  std::ranges::fill(batch.first_tile, 0);
  batch.grad_count = 0;
  return batch;
}

Tensor plus(const Tensor& total, const Tensor& part) {
  if (!total.defined() || !part.defined()) return total.defined() ? total : part;
  return total.to(part.device()) + upcast(part);
}

Tensor on_host(const Tensor& tensor) {
  return tensor.defined() ? tensor.to(Device::cpu()) : tensor;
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
    if (parameter.grad().defined()) slot.held = upcast(plus(slot.held, parameter.grad()));
    parameter.zero_grad();
  }
  ++held_gradients_;
}

void Optimizer::drop_held_gradients() {
  held_gradients_ = 0;
  loss_ = {};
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
  // On a GPU, finding out would wait for the device.
  if (has_warned_ || status_.device().is_cuda() || scaler != nullptr) return;
  has_warned_ = address<StepStatus>(status_)->skips();
  if (!has_warned_) return;
  fmt::print(stderr,
             "gnn: a step was skipped, because its loss or a gradient is not finite; the "
             "optimizer's skipped_steps() counts any more\n");
}

bool Optimizer::gradient_failed() const {
  return address<StepStatus>(on_host(status_))->gradient_failed != 0;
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
  const uint64_t replacements = count_buffer_replacements();
  if (std::exchange(buffer_replacements_, replacements) != replacements) ++layout_;
  for (Tensor* scalar : {&device_lr_, &status_, &skipped_steps_, &grad_norm_}) {
    *scalar = scalar->to(first.device);
  }
  std::vector<double> rates(groups_.size());
  for (int i = 0; i < std::ssize(rates); ++i) rates[i] = lr_of_group(i);
  if (rates != lr_on_device_) {
    if (device_lr_.numel() != std::ssize(rates)) {
      device_lr_ = empty({std::ssize(rates)}, DType::Float64, first.device);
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
  const DType dtype = accumulator_of(parameter.value.dtype());
  while (slot.state.size() < state_names_.size()) {
    slot.state.push_back(zeros(parameter.value.shape(), dtype, device));
  }
  for (Tensor& state : slot.state) state = state.to(dtype).to(device);
  slot.step_count = slot.step_count.defined() ? slot.step_count.to(device)
                                              : zeros({kStepCountWords}, DType::Int64, device);
  slot.weight = parameter.value.detach();
  slot.master = master;
  return true;
}

TrainedParameter Optimizer::view_of(size_t slot_number) const {
  const Slot& slot = slots_[slot_number];
  const bool is_sparse = ParameterState::of(slot.parameter).store != nullptr;
  ParameterView view{.step = address<StepCount>(slot.step_count),
                     .weight = address(slot.weight),
                     .master = address(slot.master),
                     .state = {},
                     .count = slot.weight.numel(),
                     .row_width = is_sparse ? row_width(slot.weight.shape()) : 0,
                     .weight_decay = groups_[slot.group].weight_decay.value_or(
                         groups_[0].weight_decay.value_or(0)),
                     .group = slot.group,
                     .dtype = slot.weight.dtype()};
  // Only a custom rule has more, and it does not read them through the view.
  const size_t states = std::min<size_t>(slot.state.size(), kMaxStates);
  for (size_t i = 0; i < states; ++i) view.state[i] = address(slot.state[i]);
  return {view, is_sparse,
          is_sparse ? gradient_of_held_rows(slot.parameter)
                    : RowSparseGrad{{}, plus(slot.held, slot.parameter.grad())},
          slot_number};
}

StepControl Optimizer::control_of_step(LossScaler* scaler) const {
  StepControl control{.status = address<StepStatus>(status_),
                      .lr = address<double>(device_lr_),
                      .share = 1.0 / std::max(1, held_gradients_),
                      .skipped_steps = address<int64_t>(skipped_steps_)};
  if (loss_.defined() && loss_.device() == status_.device()) {
    control.loss = address(loss_);
    control.loss_dtype = loss_.dtype();
  }
  control.has_fp16 = std::ranges::any_of(slots_, [](const Slot& slot) {
    return slot.trains && slot.weight.dtype() == DType::Float16;
  });
  if (scaler != nullptr) {
    scaler->move_to(status_.device());
    control.loss_scale = address<float>(scaler->scale_);
    control.good_steps = address<int32_t>(scaler->good_steps_);
    control.growth_interval = scaler->growth_interval_;
  }
  return control;
}

Tensor Optimizer::clip_factor(const std::vector<ParameterBatch>& batches, int64_t whole_tiles,
                              bool has_shards) const {
  if (!max_grad_norm_) return {};
  Tensor norm = grad_norm_;
  int64_t tiles = 0;
  for (const ParameterBatch& batch : batches) tiles += batch.tiles();
  const Tensor of_tiles = empty({tiles}, DType::Float64, norm.device());
  auto* next = address<double>(of_tiles);
  for (const ParameterBatch& batch : batches) {
    run(norm.device(), SquaresKernel{batch, address<StepStatus>(status_), next},
        reading_gradients(batch));
    next += batch.tiles();
  }
  Tensor squares = sum(of_tiles.slice(0, 0, whole_tiles));
  if (has_shards) {
    const Tensor of_shards = sum(of_tiles.slice(0, whole_tiles, tiles));
    all_reduce_in_update(of_shards);
    squares += of_shards;
  }
  norm.copy_(sqrt(squares) * double{SquaresKernel::kUnit});
  // PyTorch's guard against a norm of 0.
  return minimum(*max_grad_norm_ / (norm + 1e-6), 1);
}

void Optimizer::update(LossScaler* scaler) {
  const Device device = status_.device();
  // Gradients are checked and measured on the device. A table on the host then gets its own there.
  std::vector<TrainedParameter> parameters, shards, host_tables;
  int64_t whole_tiles = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.trains) continue;
    TrainedParameter trained = view_of(i);
    const RowSparseGrad& grad = trained.grad;
    if (slot.weight.device() != device) {
      if (grad.defined()) {
        host_tables.push_back({trained.view, true, {on_host(grad.row_ids), on_host(grad.rows)}, i});
      }
      trained.view = {.count = trained.view.count};
    }
    const bool is_shard = grad.defined() && ParameterState::of(slot.parameter).sharded_rows;
    if (grad.defined() && !is_shard) {
      whole_tiles += ceil_div(grad.rows.numel(), ParameterBatch::kTileSize);
    }
    (is_shard ? shards : parameters).push_back(std::move(trained));
  }
  parameters.insert(parameters.end(), shards.begin(), shards.end());
  const std::vector<ParameterBatch> batches = table_->batches_of(parameters, device);

  const auto* fused = dynamic_cast<const FusedOptimizer*>(this);
  const UpdateRule chosen = fused != nullptr ? fused->rule() : UpdateRule();
  StepControl control = control_of_step(scaler);
  for (const ParameterBatch& batch : batches) {
    run(device, FindOverflowKernel{{batch, control}, chosen}, reading_gradients(batch));
  }
  if (!shards.empty()) {
    all_reduce_in_update(status_.slice(0, 0, std::extent_v<decltype(StepStatus::overflowed)>));
  }
  const Tensor clip = clip_factor(batches, whole_tiles, !shards.empty());
  control.clip = address<double>(clip);
  const auto apply_rule = [&](Device place, const std::vector<TrainedParameter>& trained,
                              const std::vector<ParameterBatch>& in_batches, bool ends_step) {
    for (const ParameterBatch& batch : in_batches) {
      const UpdateKernel kernel{{fused != nullptr ? batch : without_tiles(batch), control},
                                chosen,
                                ends_step && &batch == &in_batches.back()};
      run(place, kernel, updating_parameters(kernel.operands.batch, state_names_.size()));
    }
    if (fused != nullptr) return;
    for (const TrainedParameter& parameter : trained) run_custom_update(parameter, control);
  };
  apply_rule(device, parameters, batches, true);
  if (host_tables.empty()) return;

  const Tensor host_status = on_host(status_), host_clip = on_host(clip);
  control = {address<StepStatus>(host_status), lr_on_device_.data(), address<double>(host_clip)};
  ParameterTable table;
  apply_rule(Device::cpu(), host_tables, table.batches_of(host_tables, Device::cpu()), false);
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
