#pragma once

#include "importer/src/graph/op_graph.h"

namespace gnn::importer {

OpGraph read_pt2(const std::filesystem::path& path);
OpGraph read_onnx(const std::filesystem::path& path);

/// Whether a safetensors file is one of write_saved.
bool is_saved_model(const std::filesystem::path& path);
OpGraph read_saved(const std::filesystem::path& path);
/// `weights` takes the place of the graph's own.
void write_saved(const std::filesystem::path& path, const OpGraph& graph, const StateDict& weights);

}  // namespace gnn::importer
