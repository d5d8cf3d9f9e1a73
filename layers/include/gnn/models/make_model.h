#pragma once

#include <gnn/models/basic_gnn.h>

#include <memory>
#include <string_view>

namespace gnn {

/// Builds GCN, GraphSAGE, GIN, GAT or EdgeCNN from a JSON object of PyG's arguments:
///
///     {"model": "GAT", "in_channels": 13, "hidden_channels": 18, "num_layers": 3, "heads": 2}
///
/// A key that the model does not have is an error. docs/layers.md lists the keys.
std::unique_ptr<models::BasicGNN> make_model(std::string_view json);

}  // namespace gnn
