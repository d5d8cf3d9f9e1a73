#pragma once

#include <gnn/pipeline/model_registry.h>

namespace gnn::pipeline {

/// GraphSAGE for tables. A Linear first mixes each node's own columns, and then each layer is
///
///     h'_i = relu(W h_i + A mean_{j -> i} h_j + B mean_{i -> j} h_j),
///
/// so that a node keeps what it knows, and tells what it sends from what it receives. With edge
/// features e, as `edge_channels` values in `edge_attr`, the first layer also adds a Linear of the
/// mean of relu(C h_j + e) for each direction.
std::unique_ptr<NodeModel> edge_sage(const Architecture& architecture, int64_t in, int64_t out);

}  // namespace gnn::pipeline
