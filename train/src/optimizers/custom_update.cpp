// One parameter's update by a rule that is written in tensor ops.

#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/train/optimizer.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/internal/ops/copy.h"
#include "train/src/optimizers/parameter_table.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn {

using namespace detail;

namespace {

Tensor final_gradient(const Tensor& grad, const StepControl& control) {
  Tensor out = empty(grad.shape(), accumulator_of(grad.dtype()), grad.device());
  run(grad.device(),
      UnscaleKernel{control, address(grad), grad.dtype(), address(out), out.dtype(), out.numel()});
  return out;
}

Tensor copy_as(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x.clone() : x.to(dtype);
}

/// An upcast copy of these rows, or of the whole if there are no ids.
Tensor copy_of_rows(const Tensor& stored, const Tensor& row_ids) {
  if (row_ids.defined()) return upcast(take_rows(stored, row_ids));
  return copy_as(stored, accumulator_of(stored.dtype()));
}

void store_rows(const Tensor& stored, const Tensor& row_ids, const Tensor& rows,
                const StepControl& control) {
  const Tensor values = contiguous(rows, accumulator_of(stored.dtype()));
  run(stored.device(),
      StoreKernel{control.status, address(values), values.dtype(), values.numel(),
                  address<int64_t>(row_ids), row_ids.defined() ? row_width(stored.shape()) : 0,
                  address(stored), stored.dtype()});
}

}  // namespace

// The rule works on copies, since on a GPU the host does not know whether the step is skipped.
void Optimizer::run_custom_update(const TrainedParameter& trained,
                                  const StepControl& control) const {
  const Slot& slot = slots_[trained.slot];
  const auto& [row_ids, grad] = trained.grad;
  const Device device = slot.weight.device();
  if (trained.view.step == nullptr || !grad.defined() || grad.numel() == 0) return;
  if (!device.is_cuda() && control.status->skips()) return;

  const NoGradGuard no_grad;
  const FullPrecisionGuard full_precision;
  const DType dtype = accumulator_of(slot.weight.dtype());
  ParameterUpdate update{
      .weight = copy_of_rows(slot.master.defined() ? slot.master : slot.weight, row_ids),
      .grad = final_gradient(grad, control),
      .lr = device == device_lr_.device() ? copy_as(device_lr_[slot.group], dtype)
                                          : full({}, lr_on_device_[slot.group], dtype),
      .step = slot.step_count[0].to(dtype),
      .weight_decay = trained.view.weight_decay};
  for (size_t i = 0; i < slot.state.size(); ++i) {
    update.state[state_names_[i]] = copy_of_rows(slot.state[i], row_ids);
  }
  update_parameter(update);

  const auto require_result = [&, &given = grad](std::string_view what, const Tensor& result) {
    GNN_CHECK(result.defined() && result.is_floating() && result.shape() == given.shape() &&
                  result.device() == device,
              name_, "for {}, update_parameter must leave '{}' floating {} on {}, but left {}",
              ParameterState::of(slot.parameter).title(), what, to_string(given.shape()),
              to_string(device), describe(result));
  };
  require_result("weight", update.weight);
  for (const std::string& name : state_names_) require_result(name, update.state[name]);
  for (const auto& [name, values] : update.state) {
    GNN_CHECK(std::ranges::count(state_names_, name) == 1, name_,
              "there is no state '{}'; name it in the call of Optimizer's constructor", name);
  }

  store_rows(slot.weight, row_ids, update.weight, control);
  if (slot.master.defined()) store_rows(slot.master, row_ids, update.weight, control);
  for (size_t i = 0; i < slot.state.size(); ++i) {
    store_rows(slot.state[i], row_ids, update.state[state_names_[i]], control);
  }
}

}  // namespace gnn
