#pragma once

#include <gnn/layers/linear.h>

namespace gnn {

struct MultiheadAttentionOptions {
  /// Of the attention weights.
  double dropout = 0;
  bool bias = true;
  /// The widths of the keys and the values; by default `embed_dim`.
  std::optional<int64_t> kdim = {}, vdim = {};
  /// Sequences are [N, length, features] in place of [length, N, features].
  bool batch_first = false;
};

/// A bool mask is true where a key may not be seen. A floating one is added to the scores.
struct AttentionMasks {
  Tensor key_padding_mask = {};  ///< [N, S]
  Tensor attn_mask = {};         ///< [L, S] or [N * heads, L, S]
  /// Hides from each query the keys that come after it.
  bool is_causal = false;
  bool average_attn_weights = true;
};

/// torch.nn.MultiheadAttention, of Vaswani et al.: softmax(q kᵀ / sqrt(width of a head)) v for each
/// head, between linear maps. It stores the weights. A query that may see no key gets weights of 0.
///
/// query and output: [L, N, embed_dim];  key and value: [S, N, kdim or vdim];  weights: [N, L, S],
/// or [N, heads, L, S] if they are not averaged. For one sequence, all leave out N.
class MultiheadAttention : public Module {
 public:
  using Options = MultiheadAttentionOptions;
  struct Result {
    Tensor output, weights;
  };

  MultiheadAttention(int64_t embed_dim, int64_t num_heads, const Options& options = {});

  Result forward(const Tensor& query, const Tensor& key, const Tensor& value,
                 const AttentionMasks& masks = {}) const;
  Result operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                    const AttentionMasks& masks = {}) const {
    return forward(query, key, value, masks);
  }

  /// [3 * embed_dim, embed_dim]. If `kdim` or `vdim` differs, the next three stand in its place.
  Parameter in_proj_weight;
  Parameter q_proj_weight, k_proj_weight, v_proj_weight;
  Parameter in_proj_bias;
  Linear* out_proj = nullptr;

 private:
  /// The three as [N, heads, length, width of a head].
  std::vector<Tensor> projected(const std::vector<Tensor>& inputs) const;

  int64_t embed_dim_, heads_;
  Options options_;
};

}  // namespace gnn
