#include "gnn/internal/ops/epilogue.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/internal/ops/map_functors.h"
#include "gnn/src/core/deferred.h"

namespace gnn::detail {
namespace {

/// The place of the last step in an epilogue's order, or 0 if there is none.
int last_step(const EpilogueSteps& steps) {
  if (steps.gate.defined()) return 5;
  if (steps.mask) return 4;
  if (steps.relu) return 3;
  if (steps.bias.defined()) return 2;
  return steps.addend.defined() ? 1 : 0;
}

class KernelWithEpilogue : public DeferredKernel {
 public:
  /// With no producer, the steps are a pass over what `out` holds.
  KernelWithEpilogue(const Tensor& out, int64_t width, Producer producer, EpilogueSteps steps)
      : DeferredKernel(out),
        width_(width),
        producer_(std::move(producer)),
        steps_(std::move(steps)) {}

  /// The one that waits to write all of `x`, or null.
  static KernelWithEpilogue* of(const Tensor& x) {
    auto* kernel = dynamic_cast<KernelWithEpilogue*>(waiting());
    const bool writes_x = kernel != nullptr && &storage_of(kernel->result()) == &storage_of(x) &&
                          x.is_contiguous() && x.numel() == kernel->result().numel() &&
                          TensorImpl::of(x).offset == TensorImpl::of(kernel->result()).offset;
    return writes_x ? kernel : nullptr;
  }

  bool join(const EpilogueSteps& step) {
    if (last_step(step) <= last_step(steps_)) return false;
    if (step.bias.defined() && producer_ && step.bias.numel() != width_) return false;
    if (step.addend.defined()) steps_.addend = step.addend;
    if (step.bias.defined()) steps_.bias = step.bias;
    steps_.relu |= step.relu;
    if (step.mask) steps_.mask = step.mask;
    steps_.gate = step.gate;
    steps_.gate_scale = step.gate_scale;
    return true;
  }

  /// Runs the kernel, and returns the steps that it left. The caller must apply them at once.
  EpilogueSteps run_producer() {
    EpilogueSteps left;
    leftover_ = &left;
    run_waiting();
    leftover_ = nullptr;
    return left;
  }

  bool is_gradient() const { return steps_.gate.defined() && !steps_.bias.defined(); }

 private:
  void run() override {
    EpilogueSteps steps = std::exchange(steps_, {});
    if (producer_) std::exchange(producer_, nullptr)(result(), steps);
    if (leftover_ != nullptr) {
      *leftover_ = std::move(steps);
    } else if (last_step(steps) > 0) {
      const Tensor& out = result();
      // A profile names the pass after its last step.
      const std::type_info* names[] = {&typeid(functor::Add), &typeid(functor::Add),
                                       &typeid(functor::Relu), &typeid(DropoutKernel),
                                       &typeid(functor::PassIfPositive)};
      Work work = updating(out, out);
      work.named_after = names[last_step(steps) - 1];
      detail::run(out.device(),
                  EpilogueKernel{steps.view(), address(out), out.dtype(), out.numel()}, work);
    }
  }

  int64_t width_;
  Producer producer_;
  EpilogueSteps steps_;
  EpilogueSteps* leftover_ = nullptr;
};

}  // namespace

Epilogue EpilogueSteps::view() const {
  return {.addend = address(addend),
          .bias = address(bias),
          .bias_width = bias.defined() ? bias.numel() : 0,
          .relu = relu,
          .drops = mask.has_value(),
          .mask = mask.value_or(DropMask()),
          .gate = address(gate),
          .gate_scale = gate_scale};
}

void produce(const Tensor& out, int64_t width, std::initializer_list<Tensor> inputs,
             Producer producer) {
  DeferredKernel::submit(
      std::make_shared<KernelWithEpilogue>(out, width, std::move(producer), EpilogueSteps()),
      inputs);
}

bool awaits_epilogue(const Tensor& x) {
  const auto lock = DeferredKernel::lock_waiting();
  return KernelWithEpilogue::of(x) != nullptr;
}

void append_step(const Tensor& x, const EpilogueSteps& step) {
  if (x.numel() == 0) return;
  const DeferredKernel::Inputs inputs = {step.addend, step.bias, step.gate};
  const auto joins = [&] {
    const auto lock = DeferredKernel::lock_waiting();
    KernelWithEpilogue* kernel = KernelWithEpilogue::of(x);
    return kernel != nullptr && kernel->join(step);
  };
  if (joins()) return DeferredKernel::add_inputs(inputs);
  DeferredKernel::submit(std::make_shared<KernelWithEpilogue>(x, 0, nullptr, step), inputs);
}

Tensor column_sums(const Tensor& x, int64_t columns, DType dtype, float divisor) {
  // Only a gradient in the middle of a backward pass is sure to be out of other threads' sight.
  const EpilogueSteps steps = [&] {
    const auto lock = DeferredKernel::lock_waiting();
    KernelWithEpilogue* kernel = KernelWithEpilogue::of(x);
    return kernel != nullptr && kernel->is_gradient() ? kernel->run_producer() : EpilogueSteps();
  }();
  const int64_t rows = x.numel() / columns;
  Tensor sums = empty({columns}, dtype, x.device());
  const ColumnScratch scratch(x.device(), rows, columns, 1);
  run(x.device(), ColumnSumKernel{steps.view(), address(x), x.dtype(), rows, columns, address(sums),
                                  dtype, divisor, scratch.view()});
  return sums;
}

}  // namespace gnn::detail
