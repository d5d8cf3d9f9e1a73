#pragma once

#include <gnn/core/tensor.h>
#include <concepts>

namespace gnn {

struct GradOptions {
  /// One for each output. They may be left out for outputs of one element.
  std::vector<Tensor> seeds = {};
  /// Records the backward pass, so that its results can be differentiated. Retains the graph.
  bool create_graph = false;
  /// Keeps the saved tensors for another backward pass.
  bool retain_graph = false;
};

/// The gradient of the sum of `outputs` for each of `inputs`: zeros where they do not depend on it.
/// No leaf's grad() changes.
std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options = {});

inline Tensor grad(const Tensor& output, const Tensor& input, const GradOptions& options = {}) {
  return grad(std::vector{output}, std::vector{input}, options)[0];
}

/// For several inputs: `grad(loss, {a, b})` or `grad(loss, model.parameters())`.
template <std::same_as<Tensor> Output, std::convertible_to<Tensor> Input = Tensor>
std::vector<Tensor> grad(const Output& output, const std::vector<Input>& inputs,
                         const GradOptions& options = {}) {
  return grad(std::vector{output}, std::vector<Tensor>(inputs.begin(), inputs.end()), options);
}

}  // namespace gnn
