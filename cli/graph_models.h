#pragma once

#include "cli/models.h"

namespace gnn::cli {

/// For many graphs: three layers, each with BatchNorm and ReLU. `edge_width` is for "gine".
std::unique_ptr<NodeModel> graph_body(const std::string& name, int64_t in, int64_t hidden,
                                      int64_t edge_width);

}  // namespace gnn::cli
