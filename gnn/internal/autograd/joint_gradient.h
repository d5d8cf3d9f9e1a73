#pragma once

#include <gnn/autograd/record.h>

namespace gnn::detail {

/// Turns the result's gradient into those of all the inputs that are `wanted`, in their order. What
/// it returns for the others is not used.
using JointGradient =
    std::function<std::vector<Tensor>(const Tensor& grad, const std::vector<bool>& wanted)>;

/// record(), for an op whose gradients share their work. Inputs may be undefined.
Tensor record_jointly(std::string_view op, const Tensor& result, const std::vector<Tensor>& inputs,
                      JointGradient gradient);

/// The same for several outputs. `results` is empty unless they were asked for.
using JointOutputGradient = std::function<std::vector<Tensor>(const std::vector<Tensor>& grads,
                                                              const std::vector<Tensor>& results,
                                                              const std::vector<bool>& wanted)>;

std::vector<Tensor> record_outputs_jointly(std::string_view op, std::vector<Tensor> results,
                                           const std::vector<Tensor>& inputs,
                                           JointOutputGradient gradient, bool uses_results = false);

}  // namespace gnn::detail
