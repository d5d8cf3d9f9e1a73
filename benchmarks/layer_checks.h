#pragma once

#include <gnn/pipeline/layer_stack.h>

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// Throws unless some rows of each layer's result are right. A GCNConv is held against loops in
/// double, and any other layer against gather and scatter over the edges that reach those rows.
void check_layers(const LayerStack& model, const Data& data, const Precision& precision);

/// The same rows of two tensors.
void check_against(const std::string& what, const Tensor& actual, const Tensor& expected,
                   const Precision& precision);

}  // namespace gnn::bench
