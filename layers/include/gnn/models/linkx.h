#pragma once

#include <gnn/layers/message_passing.h>
#include <gnn/layers/mlp.h>

namespace gnn {

struct LINKXOptions {
  int64_t num_edge_layers = 1;
  int64_t num_node_layers = 1;
  /// In `final_mlp`.
  double dropout = 0;
};

/// Lim et al.'s LINKX, for one fixed graph in which neighbours tend to differ:
///
///     H_A = edge_mlp(A),  H_X = node_mlp(X)
///     Y = final_mlp(relu(H_A + cat_lin1(H_A) + H_X + cat_lin2(H_X)))
///
/// x: [N, in], dense or sparse, or undefined;  edge_weight: [E], optional;  result: [N, out].
class LINKX : public Module, public Callable<LINKX> {
 public:
  /// A linear layer whose input is each node's row of the adjacency matrix.
  class SparseLinear : public MessagePassing {
   public:
    SparseLinear(int64_t num_nodes, int64_t out_channels);
    Tensor forward(const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

    const Parameter weight;  ///< [num_nodes, out]
    const Parameter bias;
  };

  using Options = LINKXOptions;
  LINKX(int64_t num_nodes, int64_t in_channels, int64_t hidden_channels, int64_t out_channels,
        int64_t num_layers, const Options& options = {});

  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_weight = {}) const;

  SparseLinear& edge_lin;
  BatchNorm* const edge_norm;  ///< null with one edge layer
  MLP* const edge_mlp;         ///< likewise
  MLP& node_mlp;
  Linear &cat_lin1, &cat_lin2;
  MLP& final_mlp;
};

}  // namespace gnn
