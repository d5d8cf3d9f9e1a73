#include "gnn/internal/backprop/composed_gradient.h"

#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>

namespace gnn::detail {

std::vector<Tensor> composed_gradients(
    const std::function<Tensor(const std::vector<Tensor>&)>& composed, std::vector<Tensor> inputs,
    const Tensor& grad, const std::vector<bool>& wanted) {
  std::vector<Tensor> varied;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!wanted[i]) continue;
    // A node of its own, so that other uses of the tensor add nothing.
    inputs[i] = record("input", inputs[i], {{inputs[i], [](const Tensor& same) { return same; }}});
    varied.push_back(inputs[i]);
  }
  const std::vector<Tensor> found =
      gnn::grad(std::vector{composed(inputs)}, varied, {.seeds = {grad}, .create_graph = true});
  std::vector<Tensor> gradients(inputs.size());
  for (size_t i = 0, next = 0; i < inputs.size(); ++i) {
    if (wanted[i]) gradients[i] = found[next++];
  }
  return gradients;
}

}  // namespace gnn::detail
