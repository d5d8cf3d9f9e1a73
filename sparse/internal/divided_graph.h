#pragma once

// What stands behind a partitioned EdgeIndex, whose source() and target() are parts.
//
// A rank holds the edges that end at its own nodes. A node is on the boundary if one of its sources
// is another rank's, and else it is inner. So the rank has two plain graphs: it works on that of
// the inner nodes while the rows for that of the boundary are on their way.

#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/reduce.h>

#include <array>

#include "gnn/internal/indexing/groups.h"
#include "gnn/internal/indexing/part_rows.h"
#include "gnn/internal/ranks/row_route.h"

namespace gnn::detail {

/// The nodes of a rank, which the graphs derived from one share.
struct Halo {
  RowSetPtr nodes;
  /// The other ranks' nodes that this one reads, in the order of their owners.
  std::vector<int64_t> ids, receive_counts;
  /// The positions of its own nodes that they read.
  std::vector<int64_t> sent, send_counts;
};

/// On the host. A rank's own nodes have their positions as numbers, and those of the halo follow.
struct LocalEdges {
  std::vector<int64_t> sources, targets;
};

struct DividedGraph {
  std::shared_ptr<const Halo> halo;
  /// Those of `inner`, and then those of `boundary`.
  RowSetPtr edges;
  /// Among the rank's own nodes.
  EdgeIndex inner;
  /// From the rows that `senders` brings to the rows that `receivers` picks.
  EdgeIndex boundary;
  RowRoute senders, receivers;

  /// Of a partitioned pattern, or of its row_groups(). Every rank calls it.
  static const DividedGraph& of(std::string_view op, const Groups& targets);
  static const DividedGraph& of(std::string_view op, const SparsePattern& pattern);
  /// The graph as it was divided, even if the pattern is its transpose.
  static const DividedGraph& of_either(const SparsePattern& pattern);

  const RowSet& nodes() const { return *halo->nodes; }
  LocalEdges local_edges() const;

  /// The rows of the two graphs, from a row for each edge.
  std::array<Tensor, 2> halves(std::string_view op, const Tensor& values) const;
  /// The places of their edges in the whole graph.
  std::array<Tensor, 2> edge_ids() const;
  /// A part, from the results of the two. A sum has nothing to do with the rows that it replaces.
  Tensor joined_nodes(Tensor of_inner, const Tensor& of_boundary, bool is_sum) const;
  Tensor joined_edges(const Tensor& of_inner, const Tensor& of_boundary) const;
};

struct DividedEdges {
  EdgeIndex edge_index;
  /// On the host: for each of its local edges, the position among those that were given.
  std::vector<int32_t> order;
};

/// Every rank calls it. The whole graph's edges are in the order of their `keys`. If those are
/// `from_user`, they are checked to be the places themselves.
DividedEdges divide_edges(std::shared_ptr<const Halo> halo, const LocalEdges& edges,
                          std::span<const int64_t> keys, Device device, bool from_user = false);

inline bool is_partitioned(const SparsePattern& pattern) { return is_part(pattern.row_indices()); }

SparsePattern partitioned_to(const SparsePattern& pattern, Device device);

/// scatter() along the rows, where the values or the index are a part.
Tensor scatter_on_parts(const Tensor& values, const Tensor& index, int64_t size, Reduce reduce);

enum class LoopEdit { Add, AddRemaining, Remove };
WeightedEdges edit_partitioned_loops(const EdgeIndex& edges, const Tensor& edge_attr, LoopEdit edit,
                                     double fill_value = 0);
bool has_partitioned_loops(const EdgeIndex& edges);

}  // namespace gnn::detail
