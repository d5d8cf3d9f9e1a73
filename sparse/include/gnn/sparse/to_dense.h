#pragma once

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

// A batch of graphs as padded tensors. `batch` [N] has each node's graph, or is undefined for one
// graph. It need not be sorted: a graph's nodes keep their order. The results have gradients.

struct ToDenseBatchOptions {
  double fill_value = 0;
  /// By default that of the largest graph. As in PyG, a graph's further nodes are left out.
  std::optional<int64_t> max_num_nodes = {};
  /// By default the largest of `batch`, plus 1.
  std::optional<int64_t> batch_size = {};
};

struct PaddedNodes {
  Tensor x;     ///< [B, max_num_nodes, ...]
  Tensor mask;  ///< bool [B, max_num_nodes]: false for padding
};

/// x: [N, ...], of any type.
PaddedNodes to_dense_batch(const Tensor& x, const Tensor& batch = {},
                           const ToDenseBatchOptions& options = {});

/// The inverse, for a sorted `batch`: the rows of x [B, M, ...] at which mask [B, M] is true.
Tensor from_dense_batch(const Tensor& x, const Tensor& mask);

struct ToDenseAdjOptions {
  std::optional<int64_t> max_num_nodes = {};
  std::optional<int64_t> batch_size = {};
};

/// adj[graph, source, target] = the sum of the floating edge_attr [E, ...] over the edges between
/// the two, or else their number, in fp32. It may have 2^31 - 2 such places.
Tensor to_dense_adj(const EdgeIndex& edges, const Tensor& batch = {}, const Tensor& edge_attr = {},
                    const ToDenseAdjOptions& options = {});

}  // namespace gnn
