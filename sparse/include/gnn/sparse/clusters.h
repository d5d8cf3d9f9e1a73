#pragma once

// Putting nodes into clusters, and pooling each cluster into one node. A `cluster` is an integer
// for each node, with any values. A `batch` has each node's graph, or is undefined for one graph.

#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/reduce.h>

#include <optional>
#include <vector>

namespace gnn {

/// Dhillon, Guan and Kulis's matching. It visits the nodes in a random order, and pairs each that
/// is still free with the free target of its heaviest edge, or with no `weight` [E] a random one.
/// A cluster is named by its lower node. The result depends on the seed, and not on the device.
Tensor graclus(const EdgeIndex& edges, const Tensor& weight = {});

/// edge_attr_ij (1 / deg_i + 1 / deg_j), by the edges that reach each node: weights for graclus.
Tensor normalized_cut(const EdgeIndex& edges, const Tensor& edge_attr);

/// One number for all axes, or one for each: `0.5`, or `{1, 1, 4}`.
struct PerAxis {
  PerAxis() = default;
  PerAxis(double all) : values{all} {}
  PerAxis(std::initializer_list<double> each) : values(each) {}
  PerAxis(std::vector<double> each) : values(std::move(each)) {}

  std::vector<double> values;
};

struct VoxelGridOptions {
  /// The grid's corners; by default the least and the greatest coordinates.
  PerAxis start = {}, end = {};
};

/// Each point's cell in a regular grid, for pos [N, D] or [N]. An axis has floor((end - start) /
/// size) + 1 cells. The first axis counts fastest, and the graph slowest. A point that lies in no
/// cell is refused.
Tensor voxel_grid(const Tensor& pos, const PerAxis& size, const Tensor& batch = {},
                  const VoxelGridOptions& options = {});

struct Clusters {
  Tensor index;  ///< int64 [N]: each node's cluster, from 0
  Tensor batch;  ///< int64 [count]: each cluster's graph, ascending
  int64_t count() const { return batch.numel(); }
};

/// Numbers the clusters by graph and then by value. Nodes of two graphs never share one.
Clusters consecutive_cluster(const Tensor& cluster, const Tensor& batch = {});

/// The edges between different clusters, each once, with their `edge_attr` combined.
WeightedEdges pool_edge(const Clusters& clusters, const EdgeIndex& edges,
                        const Tensor& edge_attr = {}, Reduce reduce = Reduce::Sum);

struct PoolXOptions {
  /// For `size`: by default the largest of `batch`, plus 1.
  std::optional<int64_t> batch_size = {};
  /// Gives each graph this many rows, such as one for each cell of a voxel_grid. `cluster` then
  /// names the row, and empty rows are zero.
  std::optional<int64_t> size = {};
};

struct PooledRows {
  Tensor x;
  Tensor batch;  ///< each row's graph
};

/// The maximum or the mean of x [N, ...] over each cluster.
PooledRows max_pool_x(const Tensor& cluster, const Tensor& x, const Tensor& batch = {},
                      const PoolXOptions& options = {});
PooledRows avg_pool_x(const Tensor& cluster, const Tensor& x, const Tensor& batch = {},
                      const PoolXOptions& options = {});

}  // namespace gnn
