#pragma once

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

// Graphs from positions [N, D], by Euclidean distance in double precision. Each node gets an edge
// from each of its neighbours, the nearest first; in a tie, the lower index wins. The searches are
// exact, and their edges come sorted by target. For periodic cells, see neighbor_list.h.

struct KnnGraphOptions {
  /// [N], ascending: each node's graph. Neighbours are sought within it.
  Tensor batch = {};
  /// A node may be its own neighbour.
  bool loop = false;
  Flow flow = Flow::SourceToTarget;
  /// Ranks by the angle between the rows, not by their distance.
  bool cosine = false;
};

/// Each node's `k` nearest neighbours, or all of them if its graph has fewer.
EdgeIndex knn_graph(const Tensor& pos, int64_t k, const KnnGraphOptions& options = {});

struct RadiusGraphOptions {
  Tensor batch = {};
  bool loop = false;
  /// A node with more neighbours than this keeps the nearest. By default it keeps all.
  std::optional<int64_t> max_num_neighbors = {};
  Flow flow = Flow::SourceToTarget;
};

/// Each node's neighbours at a distance below `r`.
EdgeIndex radius_graph(const Tensor& pos, double r, const RadiusGraphOptions& options = {});

// Two sets, x [N, D] and y [M, D]. The result is bipartite: its sources are rows of x, and its
// targets are rows of y. PyG's `knn` and `radius` list the same pairs with y first.

struct KnnOptions {
  /// [N] and [M], ascending. Give both or neither.
  Tensor batch_x = {}, batch_y = {};
  bool cosine = false;
};

/// For each row of `y`, its `k` nearest rows of `x`.
EdgeIndex knn(const Tensor& x, const Tensor& y, int64_t k, const KnnOptions& options = {});

struct RadiusOptions {
  Tensor batch_x = {}, batch_y = {};
  std::optional<int64_t> max_num_neighbors = {};
};

/// For each row of `y`, the rows of `x` at a distance below `r`.
EdgeIndex radius(const Tensor& x, const Tensor& y, double r, const RadiusOptions& options = {});

struct FpsOptions {
  Tensor batch = {};
  /// In (0, 1]. A graph of n points gives ceil(ratio * n).
  double ratio = 0.5;
  /// Whether a graph's first sample is drawn at random, or is its first point.
  bool random_start = true;
};

/// Farthest point sampling (Qi et al. 2017): int64 rows of `pos`, graph by graph, each the farthest
/// from those before it. In a tie the lower index wins, and no row is picked twice.
Tensor fps(const Tensor& pos, const FpsOptions& options = {});

}  // namespace gnn
