#pragma once

#include <gnn/layers/explainer.h>

#include <array>

namespace gnn::detail {

/// Vectors for the nodes and for the edges. Either may be undefined.
using Masks = std::array<Tensor, 2>;
inline constexpr size_t kNodeMask = 0, kEdgeMask = 1;

/// One number that the model gives under some masks.
using MaskObjective = std::function<Tensor(const Masks&)>;

/// Each gives masks like `whole`, which are all ones.
Masks learn_masks(const GNNExplainer& options, const MaskObjective& loss, const Masks& whole,
                  int64_t nodes);
Masks integrate_gradients(const IntegratedGradients& options, const MaskObjective& output,
                          const Masks& whole);

}  // namespace gnn::detail
