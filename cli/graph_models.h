#pragma once

#include "cli/models.h"

namespace gnn::cli {

/// The recipe of every model for many graphs.
inline Architecture graph_architecture() { return {.layers = 3, .dropout = 0}; }

/// For many graphs: layers, each with BatchNorm and ReLU. `edge_width` is for "gine".
std::unique_ptr<NodeModel> graph_body(const Architecture& architecture, int64_t in,
                                      int64_t edge_width);

}  // namespace gnn::cli
