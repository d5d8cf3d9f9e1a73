#pragma once

#include <gnn/pipeline/layer_stack.h>

#include "benchmarks/limit.h"

namespace gnn::bench {

/// The graph that one layer works on.
struct LayerGraph {
  double sources, targets, edges;
};

LayerGraph size_of_graph(const EdgeIndex& edges);

/// Of a step of Adam on a stack of GCN, SAGE or GAT layers, with a graph for each, on the input
/// `x`.
TaskWork training_work(const LayerStack& model, const Features& x,
                       const std::vector<LayerGraph>& graphs, DType dtype);

}  // namespace gnn::bench
