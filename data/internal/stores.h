#pragma once

// The stores of a typed graph, as the graphs that the functions on fields take.

#include <gnn/data/hetero_data.h>

#include "data/internal/fields.h"

namespace gnn::detail {

/// Nothing if the store cannot tell.
std::optional<int64_t> count_nodes(const NodeStore& store);

/// That of the first relation, or else of the first node type.
Device device_of(const HeteroData& data);

/// Throws unless each relation has edges, and all stores agree in their counts.
void require_consistent(std::string_view op, const HeteroData& data);

/// A node type as a graph with no edge, which knows its count of nodes.
Data graph_of_nodes(const HeteroData& data, const std::string& type);
/// The reverse: it drops the edges, and keeps the count.
NodeStore store_of_nodes(const Data& graph);

/// The edges at these int64 positions, which are in range, with their fields.
Data take_edges(const Data& data, const Tensor& positions);

/// The graphs' fields for edges, joined as a Batch joins them. The edges may be bipartite.
Data join_edge_fields(const std::vector<Data>& graphs);

/// int64 [E]: a number for each edge's pair of nodes, which orders them by source and then target.
Tensor pair_keys(const EdgeIndex& edges);

/// For each of `values`, its position in the ascending vector `sorted`, or -1.
Tensor find_sorted(const Tensor& sorted, const Tensor& values);

}  // namespace gnn::detail
