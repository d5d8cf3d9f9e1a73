#pragma once

// A graph that has been cut, as plain rows on the host. DataPart says what a place is.

#include <gnn/datasets/partition.h>

#include "data/internal/places.h"

namespace gnn::detail {

/// The nodes at a run of places, and the edges into them.
struct PartRows {
  int64_t num_nodes() const { return n_id.numel(); }
  int64_t num_edges() const { return e_id.numel(); }
  /// The nodes and edges at these positions.
  PartRows take(const Tensor& nodes, const Tensor& edges) const;

  /// Their fields, names and columns. It has no edge_index.
  GraphDataset dataset;
  /// int64: their indices in the whole graph.
  Tensor n_id, e_id;
  /// int64: the places of each edge's ends.
  Tensor sources, targets;
};

/// One after the other. They have the same fields.
PartRows join_rows(std::vector<PartRows> runs);

/// Positions, grouped by their part and ascending within each.
struct ByPart {
  ByPart(const std::vector<int32_t>& part_of, int64_t parts);
  Tensor of(int64_t part) const { return order.slice(0, starts[part], starts[part + 1]); }
  /// The inverse of `order`.
  std::vector<int64_t> places() const;

  std::vector<int64_t> starts;
  Tensor order;
};

/// Throws unless there is nothing there, or an empty folder.
void require_new_folder(const std::filesystem::path& folder);

/// Throws unless GraphCut can carry all of it.
void require_one_graph(std::string_view op, const GraphDataset& dataset);

/// Where the nodes and edges of a whole graph go.
struct GraphCut {
  /// `graph` is on the CPU, and `part_of_node` is in range.
  GraphCut(EdgeIndex graph, const Tensor& part_of_node, int64_t parts);
  PartRows rows_of(const GraphDataset& whole, int64_t part) const;

  EdgeIndex edge_index;
  std::vector<int32_t> part_of;
  ByPart nodes, edges;
  std::vector<int64_t> place_of;
};

/// What one rank holds of a graph.
struct OwnRows : PartRows {
  /// The first place of each rank, and then the count of all nodes.
  std::vector<int64_t> starts;

  /// Without the names and columns.
  DataPart data_part() const { return {dataset.data, n_id, e_id, sources, targets, starts}; }
};

/// Every rank calls it with the same graph, which the first one cuts.
OwnRows cut_own_rows(const GraphDataset& whole, int seed = 0);

/// Every rank calls it, and reads only its share of the parts. If one fails, all throw.
OwnRows read_own_rows(const std::filesystem::path& folder, const ReadOptions& options);

/// Whether it is a folder of parts whose graph was read with `undirected`.
bool was_cut_undirected(const std::filesystem::path& path);

/// The graph that was cut, with its nodes and edges in their first order.
GraphDataset read_joined_parts(const std::filesystem::path& folder, const ReadOptions& options);

/// Whether each edge has its reverse, by a checksum. Every rank calls it.
bool seems_undirected(const OwnRows& own);

/// The `node_ids` of the whole graph. Every rank calls it.
std::vector<std::string> gather_node_ids(const OwnRows& own);

}  // namespace gnn::detail
