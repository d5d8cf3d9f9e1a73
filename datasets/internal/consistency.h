#pragma once

// Checks of a dataset that a program built, or that a file claims to hold.

#include <gnn/datasets/graph_dataset.h>

namespace gnn::detail {

/// A cell for each row, with no infinite number and no code beyond its texts.
void require_cells_to_fit(std::string_view where, const Column& column, int64_t rows);

/// No names, or one for each node, class and feature.
void require_names_to_fit(std::string_view where, const GraphDataset& dataset);

/// Both of those, and an edge_index with which all fields agree.
void require_consistent(std::string_view where, const GraphDataset& dataset);

/// Works out where each graph's nodes and edges start, from `batch` or `ptr`, and checks one
/// against the other. With neither, it does nothing. Each graph is to have one label.
void find_graphs(std::string_view where, Batch& data);

}  // namespace gnn::detail
