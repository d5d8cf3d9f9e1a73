#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

// Graphs from positions [N, D], by Euclidean distance in fp32. Each node gets an edge from each of
// its neighbours, the nearest first; of equal distances the lower node wins. Every pair within a
// graph is compared, so the time grows with the square of the graphs' sizes.

struct KnnGraphOptions {
  /// [N], ascending: each node's graph. Neighbours are sought within it.
  Tensor batch = {};
  /// A node may be its own neighbour.
  bool loop = false;
  Flow flow = Flow::SourceToTarget;
};

/// The `k` nearest, or all where a graph has fewer.
EdgeIndex knn_graph(const Tensor& pos, int64_t k, const KnnGraphOptions& options = {});

struct RadiusGraphOptions {
  Tensor batch = {};
  bool loop = false;
  /// A node with more keeps the nearest.
  int64_t max_num_neighbors = 32;
  Flow flow = Flow::SourceToTarget;
};

/// Those closer than `r`.
EdgeIndex radius_graph(const Tensor& pos, double r, const RadiusGraphOptions& options = {});

}  // namespace gnn
