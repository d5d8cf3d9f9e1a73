#pragma once

#include <gnn/pipeline/model_registry.h>

namespace gnn::pipeline {

/// For many graphs: layers, each with BatchNorm and ReLU. `edge_width` is for "gine".
std::unique_ptr<NodeModel> graph_body(const Architecture& architecture, int64_t in,
                                      int64_t edge_width);

}  // namespace gnn::pipeline
