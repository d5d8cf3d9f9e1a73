#pragma once

// What the graph files of plain and of typed graphs share.

#include <gnn/sparse/features.h>

#include "io/internal/hdf5/file.h"

namespace gnn::detail {

inline constexpr const char* kGraphVersionAttribute = "gnn_graph_version";
/// Only a typed graph's file has it.
inline constexpr const char* kNodeTypesAttribute = "num_node_types";

/// Throws unless it is a graph file of a version that this release reads.
void require_graph_file(const std::filesystem::path& path);

/// Takes a list of text, or of whole numbers, out of `datasets`; empty if there is none.
Texts take_texts(Datasets& datasets, const std::string& file, std::string_view name);

/// Adds `x`, or the CSR arrays `attr_*`, below `group`, which is empty or ends with '/'.
void store_features(const std::string& group, const Features& x, Datasets& datasets);

}  // namespace gnn::detail
