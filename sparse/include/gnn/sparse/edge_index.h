#pragma once

#include <gnn/sparse/pattern.h>

#include <string_view>

namespace gnn {

/// A directed graph's edges. It is immutable, checked once, and has no cast to floating point.
/// Copies share its caches: the sorted edges, and what layers derive, such as GCN's normalization.
class EdgeIndex {
 public:
  EdgeIndex() = default;
  /// Copies an integer [2, E] tensor: sources, then targets.
  EdgeIndex(const Tensor& edges, int64_t num_nodes) : EdgeIndex(edges, num_nodes, num_nodes) {}
  /// A bipartite graph.
  EdgeIndex(const Tensor& edges, int64_t num_sources, int64_t num_targets);
  /// An edge for each entry of `adjacency`, from its column to its row.
  explicit EdgeIndex(SparsePattern adjacency) : adjacency_(std::move(adjacency)) {}
  bool defined() const { return adjacency_.defined(); }

  int64_t num_edges() const { return adjacency_.nnz(); }
  int64_t num_sources() const { return adjacency_.cols(); }
  int64_t num_targets() const { return adjacency_.rows(); }
  /// Throws if the numbers of sources and targets differ.
  int64_t num_nodes() const;
  Device device() const { return adjacency_.device(); }

  /// int64 [E], read-only.
  const Tensor& source() const { return adjacency_.col_indices(); }
  const Tensor& target() const { return adjacency_.row_indices(); }
  /// A new int64 [2, E] tensor.
  Tensor to_tensor() const;
  /// A row for each target and a column for each source: PyG's `adj_t`.
  const SparsePattern& adjacency() const { return adjacency_; }

  /// Every edge reversed, in the same order. Nothing is copied.
  EdgeIndex reversed() const { return EdgeIndex(adjacency_.t()); }
  [[nodiscard]] EdgeIndex to(Device device) const { return EdgeIndex(adjacency_.to(device)); }

 private:
  SparsePattern adjacency_;
};

/// Edges and a row of values for each: `auto [edges, weights] = ...`.
struct WeightedEdges {
  EdgeIndex edge_index;
  Tensor edge_attr;  ///< undefined if none was given
};

/// Throws an Error that opens with `op`, unless `weights` is undefined or a floating [E] on the
/// edges' device.
void require_edge_weights(std::string_view op, const EdgeIndex& edges, const Tensor& weights);

/// The direction in which messages travel along the edges.
enum class Flow { SourceToTarget, TargetToSource };

template <>
struct detail::BufferParts<EdgeIndex> {
  static StateDict split(const EdgeIndex& held);
  static EdgeIndex join(const FindPart& find, const EdgeIndex& held, Device device);
  static void assign(EdgeIndex& held, const EdgeIndex& joined) { held = joined; }
};

}  // namespace gnn
