#pragma once

// How an op, built-in or the user's, gives its gradient.

#include <gnn/core/tensor.h>

#include <functional>
#include <string_view>

namespace gnn {

/// A tensor kept for the backward pass, which must not be changed in place until then.
class Saved {
 public:
  explicit Saved(Tensor tensor);
  /// Throws if it was changed.
  const Tensor& get() const;

 private:
  Tensor tensor_;
  uint64_t version_ = 0;
};

/// One input of an op, and the closure that turns the result's gradient into the input's.
///
/// The closure takes `(grad)` or `(grad, result)`. What it returns is summed over broadcast
/// dimensions and cast to the input's type. Written in differentiable ops, it gives second
/// derivatives too. It is dropped at once, with all that it holds, if the input needs no gradient.
struct Gradient {
  template <class Closure>
  Gradient(Tensor of, Closure closure) : input(std::move(of)) {
    if (!input.requires_grad()) return;
    if constexpr (std::is_invocable_v<Closure, Tensor>) {
      compute = [closure = std::move(closure)](const Tensor& grad, const Tensor&) {
        return Tensor(closure(grad));
      };
    } else {
      compute = std::move(closure);
      uses_result = true;
    }
  }

  Tensor input;
  std::function<Tensor(const Tensor& grad, const Tensor& result)> compute;
  bool uses_result = false;
};

/// Returns `result` as the output of an op with these gradients, in place of any history it had.
Tensor record(std::string_view op, const Tensor& result, std::vector<Gradient> gradients);

/// All inputs of an op with several outputs, and the closure that gives their gradients.
///
/// The closure takes `(grads)` or `(grads, results)`, with a gradient for each output, which is
/// undefined if that output was not used. It runs once in a backward pass, and returns a gradient
/// for each input, or an undefined tensor for zero.
struct Gradients {
  using Tensors = std::vector<Tensor>;

  template <class Closure>
  Gradients(Tensors of, Closure closure) : inputs(std::move(of)) {
    if constexpr (std::is_invocable_v<Closure, Tensors>) {
      compute = [closure = std::move(closure)](const Tensors& grads, const Tensors&) {
        return Tensors(closure(grads));
      };
    } else {
      compute = std::move(closure);
      uses_results = true;
    }
  }

  Tensors inputs;
  std::function<Tensors(const Tensors& grads, const Tensors& results)> compute;
  bool uses_results = false;
};

/// record() for an op with several outputs. Those that are not floating get no history.
std::vector<Tensor> record_outputs(std::string_view op, std::vector<Tensor> results,
                                   Gradients gradients);

}  // namespace gnn
