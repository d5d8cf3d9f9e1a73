#include <gnn/indexing/put.h>
#include <gnn/layers/multihead_attention.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/shift.h>
#include <gnn/ops/softmax.h>

#include <cmath>

#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

constexpr std::string_view kMultiheadOp = "MultiheadAttention";

/// `scores` are [N, heads, L, S].
Tensor masked_softmax(Tensor scores, const AttentionMasks& masks, bool has_batch) {
  const int64_t n = scores.size(0), heads = scores.size(1), queries = scores.size(2),
                keys = scores.size(3);
  const auto apply = [&](const char* name, const Tensor& mask, const Shape& wanted,
                         const Shape& aligned) {
    if (!mask.defined()) return;
    require(mask.shape() == wanted && !is_integer(mask.dtype()) && mask.device() == scores.device(),
            kMultiheadOp, "{} must be bool or floating {} on {}, got {}", name, wanted,
            scores.device(), mask);
    scores = mask.is_floating() ? scores + mask.to(scores.dtype()).reshape(aligned)
                                : masked_fill(scores, mask.reshape(aligned), -INFINITY);
  };
  const Shape pairs = {queries, keys};
  const bool is_by_head = masks.attn_mask.defined() && masks.attn_mask.dim() == 3;
  apply("key_padding_mask", masks.key_padding_mask, has_batch ? Shape{n, keys} : Shape{keys},
        {n, 1, 1, keys});
  apply("attn_mask", masks.attn_mask, is_by_head ? Shape{n * heads, queries, keys} : pairs,
        is_by_head ? scores.shape() : pairs);
  if (masks.is_causal) apply("", triu(ones(pairs, DType::Bool, scores.device()), 1), pairs, pairs);
  if (!masks.key_padding_mask.defined() && !masks.attn_mask.defined()) return softmax(scores);
  const Tensor sees_nothing = all(scores == -INFINITY, -1, true);
  return where(sees_nothing, 0, softmax(where(sees_nothing, 0, scores)));
}

}  // namespace

MultiheadAttention::MultiheadAttention(int64_t embed_dim, int64_t num_heads, const Options& options)
    : embed_dim_(require_positive(kMultiheadOp, "embed_dim", embed_dim)),
      heads_(require_positive(kMultiheadOp, "num_heads", num_heads)),
      options_(options) {
  require(embed_dim % num_heads == 0, kMultiheadOp,
          "embed_dim, {}, must be a multiple of the {} heads", embed_dim, num_heads);
  require_fraction(kMultiheadOp, "dropout", options.dropout);
  const int64_t kdim = require_positive(kMultiheadOp, "kdim", options.kdim.value_or(embed_dim));
  const int64_t vdim = require_positive(kMultiheadOp, "vdim", options.vdim.value_or(embed_dim));
  if (kdim == embed_dim && vdim == embed_dim) {
    in_proj_weight = add_parameter("in_proj_weight", glorot_init({3 * embed_dim, embed_dim}));
  } else {
    q_proj_weight = add_parameter("q_proj_weight", glorot_init({embed_dim, embed_dim}));
    k_proj_weight = add_parameter("k_proj_weight", glorot_init({embed_dim, kdim}));
    v_proj_weight = add_parameter("v_proj_weight", glorot_init({embed_dim, vdim}));
  }
  out_proj = &add<Linear>("out_proj", embed_dim, embed_dim, {.bias = options.bias});
  if (!options.bias) return;
  in_proj_bias = add_parameter("in_proj_bias", zeros({3 * embed_dim}));
  out_proj->bias.assign(zeros({embed_dim}));
}

std::vector<Tensor> MultiheadAttention::projected(const std::vector<Tensor>& inputs) const {
  const std::vector<Tensor> weights =
      in_proj_weight.defined() ? chunk(in_proj_weight, 3)
                               : std::vector<Tensor>{q_proj_weight, k_proj_weight, v_proj_weight};
  const std::vector<Tensor> biases =
      in_proj_bias.defined() ? chunk(in_proj_bias, 3) : std::vector<Tensor>(3);
  std::vector<Tensor> parts;
  for (const Tensor& x : inputs) {
    const Tensor& weight = weights[parts.size()];
    require(x.defined() && x.is_floating() && (x.dim() == 2 || x.dim() == 3) &&
                x.dim() == inputs[0].dim() && x.size(-1) == weight.size(1),
            kMultiheadOp, "with the query {}, needs floating sequences of {} features, got {}",
            inputs[0], weight.size(1), x);
    const Tensor items = x.dim() == 2           ? x.unsqueeze(0)
                         : options_.batch_first ? x
                                                : x.transpose(0, 1);
    parts.push_back(linear(items, weight, biases[parts.size()])
                        .reshape({items.size(0), items.size(1), heads_, embed_dim_ / heads_})
                        .transpose(1, 2));
  }
  require(parts[1].shape() == parts[2].shape() && parts[0].size(0) == parts[1].size(0),
          kMultiheadOp,
          "the query, {}, the key, {}, and the value, {}, differ in their batch, or the last two "
          "in length",
          inputs[0], inputs[1], inputs[2]);
  return parts;
}

MultiheadAttention::Result MultiheadAttention::forward(const Tensor& query, const Tensor& key,
                                                       const Tensor& value,
                                                       const AttentionMasks& masks) const {
  const std::vector<Tensor> parts = projected({query, key, value});
  const Tensor &q = parts[0], &v = parts[2];
  const bool has_batch = query.dim() == 3;
  const Tensor scores = upcast(matmul(q / std::sqrt(q.size(-1)), parts[1].transpose(-1, -2)));
  const Tensor weights =
      dropout(masked_softmax(scores, masks, has_batch), options_.dropout, training());
  const Tensor joined =
      matmul(weights.to(v.dtype()), v).transpose(1, 2).reshape({q.size(0), q.size(2), embed_dim_});
  const Tensor out = out_proj->forward(joined);
  const Tensor shown = (masks.average_attn_weights ? mean(weights, 1) : weights).to(out.dtype());
  if (!has_batch) return {out.squeeze(0), shown.squeeze(0)};
  return {options_.batch_first ? out : out.transpose(0, 1), shown};
}

}  // namespace gnn
