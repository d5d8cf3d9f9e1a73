#pragma once

#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/recurrent.h>

namespace gnn {

struct AttentiveFPOptions {
  double dropout = 0;
};

/// Xiong et al.'s fingerprint of a molecule. In each of `num_layers` layers, an atom attends to its
/// neighbours, and a GRU takes in the result; the first layer also reads the bonds. Then the
/// molecule attends to its atoms in the same way, `num_timesteps` times.
///
/// x: [N, in];  edge_attr: [E, edge_dim];  batch: [N], optional;  result: [graphs, out].
class AttentiveFP : public Module, public Callable<AttentiveFP> {
 public:
  /// The first layer:
  ///
  ///     score_ij = leaky_relu(att_l · leaky_relu(lin1([x_j, e_ji])) + att_r · x_i)
  ///     x'_i = sum_j softmax_j(score_ij) lin2(x_j) + bias
  class GATEConv : public MessagePassing {
   public:
    GATEConv(int64_t channels, int64_t edge_dim, double dropout);
    Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr) const;

    const Parameter att_l, att_r, bias;
    Linear &lin1, &lin2;

   private:
    int64_t edge_dim_;
    double dropout_;
  };

  using Options = AttentiveFPOptions;
  AttentiveFP(int64_t in_channels, int64_t hidden_channels, int64_t out_channels, int64_t edge_dim,
              int64_t num_layers, int64_t num_timesteps, const Options& options = {});

  /// `size` is the number of graphs, as for global_add_pool.
  Tensor forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_attr,
                 const Tensor& batch = {}, std::optional<int64_t> size = {}) const;

  Linear& lin1;
  GATEConv& gate_conv;
  GRUCell& gru;
  std::vector<GATConv*> atom_convs;
  std::vector<GRUCell*> atom_grus;
  GATConv& mol_conv;
  GRUCell& mol_gru;
  Linear& lin2;

 private:
  int64_t num_timesteps_;
  double dropout_;
};

}  // namespace gnn
