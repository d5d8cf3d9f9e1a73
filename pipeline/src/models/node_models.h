#pragma once

#include <gnn/pipeline/model_registry.h>

namespace gnn::pipeline {

/// The built-in model for one graph that `architecture` names.
std::unique_ptr<NodeModel> node_model(const Architecture& architecture, int64_t in, int64_t out);

}  // namespace gnn::pipeline
