#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct RGATConvOptions {
  /// As in RGCNConv. At most one of the two.
  std::optional<int64_t> num_bases = {};
  std::optional<int64_t> num_blocks = {};
  /// Keeps the number of neighbours visible: "additive", "scaled", "f-additive" or "f-scaled".
  std::string mod = {};
  /// Which edges share a softmax: "across-relation" or "within-relation".
  std::string attention_mechanism = "across-relation";
  /// Or "multiplicative-self-attention".
  std::string attention_mode = "additive-self-attention";
  int64_t heads = 1;
  /// Scores for each head. Only multiplicative attention has more than one.
  int64_t dim = 1;
  bool concat = true;
  double negative_slope = 0.2;
  /// Of the attention weights. It does not go with a `mod`.
  double dropout = 0;
  std::optional<int64_t> edge_dim = {};
  bool bias = true;
};

/// Busbridge et al.'s relational graph attention. For an edge j -> i of type r, and each head:
///
///     x'_i = sum_j softmax_j(leaky_relu(x_i W_r q + x_j W_r k)) x_j W_r + b
///
/// Multiplicative attention scores by the product of the two terms.
/// x: [N, in];  edge_type: integers [E];  edge_attr: [E, edge_dim], optional;
/// result: [N, heads * dim * out], or [N, dim * out] without `concat`.
class RGATConv : public MessagePassing, public Callable<RGATConv> {
 public:
  using Options = RGATConvOptions;
  RGATConv(int64_t in_channels, int64_t out_channels, int64_t num_relations,
           const Options& options = {});

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_type,
                 const Tensor& edge_attr = {}) const {
    return forward_with_attention(x, edges, edge_type, edge_attr).out;
  }
  /// As in PyG, the weights [E, heads * dim] are those before dropout and `mod`.
  Attended forward_with_attention(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_type,
                                  const Tensor& edge_attr = {}) const;

 private:
  Tensor scores(const Tensor& of_targets, const Tensor& of_sources, const Tensor& edge_attr) const;
  Tensor weighted_sum(const Tensor& values, const EdgeIndex& edges, const Tensor& weights) const;

  int64_t in_channels_, out_channels_, num_relations_;
  Options options_;

 public:
  const Parameter q, k;    ///< [heads * out, heads * dim]
  const Parameter bias;    ///< or undefined
  Linear* const lin_edge;  ///< null without `edge_dim`
  const Parameter e;       ///< shaped as q, or undefined
  const Parameter att;     ///< [relations, bases], or undefined
  const Parameter weight;  ///< as RGCNConv's, with heads * out columns; with bases, named "basis"
  const Parameter w;       ///< of the "additive" mod
  const Parameter l1, b1, l2, b2;  ///< of the "scaled" mod
};

}  // namespace gnn
