#pragma once

// What MLP and Sequential need to run as one expression graph.

#include <gnn/layers/feature_layer.h>

namespace gnn::detail {

Message dropout_of_message(const Message& x, double p, bool training);

/// `layers.forward_edges` on the rows of `x`. Undefined unless they fuse, and `x` suits them.
Tensor forward_in_tiles(const FeatureLayer& layers, const Features& x, const Tensor& batch,
                        bool has_norm);

}  // namespace gnn::detail
