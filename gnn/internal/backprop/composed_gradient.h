#pragma once

#include <gnn/core/tensor.h>

#include <functional>

namespace gnn::detail {

/// The gradients of a fused op in a form that can be differentiated again: it computes the op once
/// more as `composed`, in plain ops. Those that are not `wanted` are undefined.
std::vector<Tensor> composed_gradients(
    const std::function<Tensor(const std::vector<Tensor>&)>& composed, std::vector<Tensor> inputs,
    const Tensor& grad, const std::vector<bool>& wanted);

}  // namespace gnn::detail
