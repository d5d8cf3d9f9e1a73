#pragma once

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

// Graphs from positions [N, D], by Euclidean distance in double precision. Each node gets an edge
// from each of its neighbours, the nearest first; in a tie, the lower index wins. The
// search is exact. It uses a k-d tree, built on the host, and takes about N log N in few
// dimensions.

struct KnnGraphOptions {
  /// [N], ascending: each node's graph. Neighbours are sought within it.
  Tensor batch = {};
  /// A node may be its own neighbour.
  bool loop = false;
  Flow flow = Flow::SourceToTarget;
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

}  // namespace gnn
