#pragma once

#include <gnn/data/transform.h>

namespace gnn {

// A coarser graph, with one node for each `cluster`, as graclus or voxel_grid gives them. `x` is
// the maximum or the mean over a cluster, `pos` the mean, and `edge_attr` and `edge_weight` are
// sums over the edges between two clusters. The graphs' own attributes stay. As in PyG, the result
// has no labels and no other field. `transform` is then applied to each graph.

[[nodiscard]] Batch max_pool(const Tensor& cluster, const Batch& data,
                             const Transform& transform = {});
[[nodiscard]] Batch avg_pool(const Tensor& cluster, const Batch& data,
                             const Transform& transform = {});
[[nodiscard]] Data max_pool(const Tensor& cluster, const Data& data,
                            const Transform& transform = {});
[[nodiscard]] Data avg_pool(const Tensor& cluster, const Data& data,
                            const Transform& transform = {});

}  // namespace gnn
