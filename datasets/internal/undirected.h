#pragma once

#include <gnn/datasets/graph_dataset.h>

namespace gnn::detail {

/// Each pair of linked nodes gets one edge each way, with the values and cells of its first edge.
/// Returns the count of later edges whose cells are thus left out.
int64_t make_undirected(GraphDataset& dataset);

/// As is_undirected, by a checksum in one pass. The edges are on the CPU.
bool seems_undirected(const EdgeIndex& edges);

}  // namespace gnn::detail
