#pragma once

// One reader for each format. Those that take an archive give nothing if it is of another layout.

#include <gnn/datasets/graph_dataset.h>

#include "io/internal/archive.h"

namespace gnn::detail {

std::optional<GraphDataset> read_ogb(const Archive& archive, const ReadOptions& options);
std::optional<GraphDataset> read_tu(const Archive& archive, const ReadOptions& options);
std::optional<GraphDataset> read_numpy_archive(const Archive& archive, const ReadOptions& options);

GraphDataset read_npy_graph(const std::filesystem::path& path, DType dtype);
GraphDataset read_matrix_market(const std::filesystem::path& path, DType dtype);
GraphDataset read_edge_list(const std::filesystem::path& path, const ReadOptions& options);
GraphDataset read_graphml(const std::filesystem::path& path, const ReadOptions& options);
GraphDataset read_graph_file(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace gnn::detail
