#pragma once

#include <gnn/core/require.h>
#include <gnn/layers/checks.h>
#include <gnn/ops/arithmetic.h>

namespace gnn::dense {

/// The inputs of a dense layer, checked, each with a batch dimension.
struct PaddedGraphs {
  PaddedGraphs(std::string_view op, const Tensor& features, const Tensor& adjacency,
               const Tensor& given_mask, int64_t channels = kAnyChannels)
      : x(batched(features)), adj(batched(adjacency)) {
    require(is_matrices(x), op, "needs floating features [B, N, F], got {}", features);
    require(channels == kAnyChannels || x.size(2) == channels, op,
            "needs features [B, N, {}], got {}", channels, features);
    const int64_t graphs = x.size(0), nodes = x.size(1);
    require(is_matrices(adj) && (adj.size(0) == graphs || adj.size(0) == 1) &&
                adj.size(1) == nodes && adj.size(2) == nodes,
            op, "needs a floating adjacency [{}, {}, {}], one number for each pair, got {}", graphs,
            nodes, nodes, adjacency);
    if (!given_mask.defined()) return;
    require(
        given_mask.dtype() == DType::Bool && (given_mask.shape() == Shape{graphs, nodes} ||
                                              (graphs == 1 && given_mask.shape() == Shape{nodes})),
        op, "needs a bool mask [{}, {}], got {}", graphs, nodes, given_mask);
    mask = given_mask.reshape({graphs, nodes, 1});
  }

  static Tensor batched(const Tensor& t) {
    return t.defined() && t.dim() == 2 ? t.unsqueeze(0) : t;
  }
  static bool is_matrices(const Tensor& t) {
    return t.defined() && t.is_floating() && t.dim() == 3;
  }

  /// Zeros for the padding.
  Tensor masked(const Tensor& rows) const { return mask.defined() ? where(mask, rows, 0) : rows; }

  Tensor x, adj;
  Tensor mask;  ///< [B, N, 1], or undefined
};

}  // namespace gnn::dense
