#pragma once

#include <gnn/data/data.h>

namespace gnn {

/// What one rank holds of a graph: some nodes, and the edges into them. read_own_part and
/// cut_own_part make one. See docs/partitioning.md.
///
/// A node's *place* is its number when the nodes of all ranks are listed rank after rank.
struct DataPart {
  /// A plain row for each of these nodes or edges, on any device. It has no edge_index.
  Data rows;
  /// These four are int64, on the CPU. Each node's and each edge's index in the whole graph.
  Tensor n_id, e_id;
  /// The places of each edge's ends.
  Tensor sources, targets;
  /// The first place of each rank, and then the count of all nodes.
  std::vector<int64_t> starts;
};

/// The whole graph, for a model to take as it takes any other: its edge_index is that of a
/// PartitionedGraph, and its fields are parts. Sparse features become dense. Every rank calls it.
///
///     const gnn::Data data = gnn::partitioned_data(gnn::read_own_part("parts"));
Data partitioned_data(const DataPart& part);

}  // namespace gnn
