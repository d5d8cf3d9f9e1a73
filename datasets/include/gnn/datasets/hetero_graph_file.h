#pragma once

// A typed graph in the HDF5 graph file. docs/graph-files.md has the layout.

#include <gnn/data/hetero_data.h>

#include <filesystem>

namespace gnn {

/// Saves the types in their order, with all fields, attributes and links to predict, and replaces
/// the file atomically. Half tensors become fp32. What a loader or a batch adds is not saved.
void write_graph_file(const std::filesystem::path& path, const HeteroData& data);

/// Whether this is a graph file that holds a typed graph, which read_dataset does not read.
bool holds_hetero_graph(const std::filesystem::path& path);

/// On the CPU.
HeteroData read_hetero_graph(const std::filesystem::path& path);

}  // namespace gnn
