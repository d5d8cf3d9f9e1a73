#include "tests/gnn/op_table.h"

#include <gnn/gnn.h>

namespace gnn::test {
namespace {

template <class Pair>
Tensors both(const Pair& pair) {
  const auto& [first, second] = pair;
  return {first, second};
}

Tensors all_of(const Unique& found) { return {found.values, found.inverse, found.counts}; }
Tensors all_of(const LSTM::Result& out) { return {out.output, out.state.h, out.state.c}; }

template <class Kind, class Call>
OpRow module_row(const char* name, const std::shared_ptr<Kind>& module, Call call) {
  return {name, [=](const Tensors& x) { return call(*module, x); }, module};
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type and an argument list take none.
#define GNN_OP_ROW(name, ...)                                   \
  OpRow {                                                       \
    name, [](const Tensors& x) { return Tensors{__VA_ARGS__}; } \
  }
#define GNN_MODULE_ROW(name, Kind, arguments, ...)   \
  module_row(name, std::make_shared<Kind> arguments, \
             [](const Kind& m, const Tensors& x) { return Tensors{__VA_ARGS__}; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace

std::vector<OpRow> op_table() {
  return {
      GNN_OP_ROW("sort", both(sort(x[0]))),
      GNN_OP_ROW("sort down columns", both(sort(x[0], 0, true))),
      GNN_OP_ROW("sort with ties", both(sort(x[0], -1, true))),
      GNN_OP_ROW("sort a number", both(sort(x[0]))),
      GNN_OP_ROW("argsort", argsort(x[0], 0)),
      GNN_OP_ROW("topk", both(topk(x[0], 2))),
      GNN_OP_ROW("topk smallest", both(topk(x[0], 2, 0, false))),
      GNN_OP_ROW("unique", all_of(unique(x[0]))),
      GNN_OP_ROW("unique reals", all_of(unique(round(x[0])))),
      GNN_OP_ROW("unique columns", all_of(unique(x[0], 1))),
      GNN_OP_ROW("unique slices", all_of(unique(x[0], 2))),
      GNN_OP_ROW("searchsorted", searchsorted(sort(x[0]).values, x[1])),
      GNN_OP_ROW("searchsorted right in rows",
                 searchsorted(sort(round(x[0])).values, floor(x[0]), true)),
      GNN_OP_ROW("cumsum", cumsum(x[0], 1)),
      GNN_OP_ROW("cumsum of rows", cumsum(x[0], -1)),
      GNN_OP_ROW("cumsum of a mask", cumsum(x[0], 0)),
      GNN_OP_ROW("bincount", bincount(x[0], {}, 2)),
      GNN_OP_ROW("bincount with weights", bincount(x[0], x[1], 5)),
      GNN_OP_ROW("nonzero", nonzero(x[0])),
      GNN_OP_ROW("repeat_interleave", repeat_interleave(x[0], 2)),
      GNN_OP_ROW("repeat_interleave by counts", repeat_interleave(x[0], x[1], 1)),
      GNN_OP_ROW("repeat_interleave counts alone", repeat_interleave(x[0])),
      GNN_OP_ROW("one_hot", one_hot(x[0], 4)),
      GNN_OP_ROW("one_hot of as many as occur", one_hot(x[0])),
      GNN_OP_ROW("index_put", index_put(x[0], {x[1] - 2}, x[2])),
      GNN_OP_ROW("index_put adds", index_put(x[0], {x[1], x[2]}, x[3], true)),
      GNN_OP_ROW("index_put by a mask", index_put(x[0], {x[1]}, x[2])),
      GNN_OP_ROW("index_add", index_add(x[0], 1, x[1], x[2], 0.3)),
      GNN_OP_ROW("index_add of integers", index_add(x[0], 0, x[1], x[2])),
      GNN_OP_ROW("masked_fill", masked_fill(x[0], x[1], 0.1)),
      GNN_OP_ROW("gather", gather(x[0], 1, x[1])),
      GNN_OP_ROW("split", split(x[0], 2, 1)),
      GNN_OP_ROW("one chunk", square(chunk(x[0], 3)[1])),
      GNN_OP_ROW("flip", flip(x[0], {0, -1})),
      GNN_OP_ROW("roll", roll(x[0], {7, -1}, {0, 1})),
      GNN_OP_ROW("roll all", roll(x[0], -4)),
      GNN_OP_ROW("pad", pad(x[0], {2, -1, 0, 1}, {.value = 0.1})),
      GNN_OP_ROW("pad by reflecting", pad(x[0], {2, 1, 1, 2}, {PadMode::Reflect})),
      GNN_OP_ROW("pad by repeating", pad(x[0], {3, 1}, {PadMode::Replicate})),
      GNN_OP_ROW("pad a cut in a circle", pad(x[0], {2, -1}, {PadMode::Circular})),
      GNN_OP_ROW("pad in a circle", pad(x[0], {1, 2, 2, 0}, {PadMode::Circular})),
      GNN_OP_ROW("triu", triu(x[0], -1)),
      GNN_OP_ROW("tril", tril(x[0], 1)),
      GNN_OP_ROW("einsum bij,bjk->bik", einsum("bij,bjk->bik", x)),
      GNN_OP_ROW("einsum ij,kj", einsum("ij,kj", x)),
      GNN_OP_ROW("einsum ii", einsum("ii", x)),
      GNN_OP_ROW("einsum iji->ji", einsum("iji->ji", x)),
      GNN_OP_ROW("einsum i,j->ji", einsum("i,j->ji", x)),
      GNN_OP_ROW("einsum nhd,hd->nh", einsum("nhd,hd->nh", x)),
      GNN_OP_ROW("einsum ni,ni->n", einsum("ni,ni->n", x)),
      GNN_OP_ROW("einsum ...ij,...j->...i", einsum("...ij,...j->...i", x)),
      GNN_OP_ROW("einsum bi,oij,bj->bo", einsum("bi,oij,bj->bo", x)),
      GNN_OP_ROW("einsum ab,cd->c", einsum("ab,cd->c", x)),
      GNN_OP_ROW("matmul broadcasts", matmul(x[0], x[1])),
      GNN_OP_ROW("segment_matmul", segment_matmul(x[0], {0, 2, 2, 5}, x[1])),
      GNN_OP_ROW("cross", cross(x[0], x[1])),
      GNN_OP_ROW("cross along a middle", cross(x[0], x[1], 1)),
      GNN_OP_ROW("cdist", cdist(x[0], x[1])),
      GNN_OP_ROW("cdist of order 3", cdist(x[0], x[1], 3)),
      GNN_OP_ROW("vector_norm", linalg::vector_norm(x[0], 2, {0, 2})),
      GNN_OP_ROW("normalize", normalize(x[0])),
      GNN_OP_ROW("normalize by sums", normalize(x[0], 1, 0)),
      GNN_OP_ROW("cosine_similarity", cosine_similarity(x[0], x[1])),
      GNN_OP_ROW("sin", sin(x[0])),
      GNN_OP_ROW("cos", cos(x[0])),
      GNN_OP_ROW("atan2", atan2(x[0], x[1])),
      GNN_OP_ROW("erf", erf(x[0])),
      GNN_OP_ROW("expm1", expm1(x[0])),
      GNN_OP_ROW("log1p", log1p(x[0])),
      GNN_OP_ROW("gelu", gelu(x[0])),
      GNN_OP_ROW("log_softmax", log_softmax(x[0], 0)),
      GNN_OP_ROW("cross_entropy", cross_entropy(x[0], x[1], {.ignore_index = 1, .weight = x[2]})),
      GNN_OP_ROW("kl_div", kl_div(x[0], x[1], {Reduction::BatchMean})),
      GNN_OP_ROW("kl_div of logs", kl_div(x[0], x[1], {Reduction::None, true})),
      GNN_OP_ROW("huber_loss", huber_loss(x[0], x[1], {0.7, Reduction::Sum})),
      GNN_OP_ROW("smooth_l1_loss", smooth_l1_loss(x[0], x[1], {1.3})),
      GNN_OP_ROW("margin_ranking_loss", margin_ranking_loss(x[0], x[1], 2 * x[2] - 1, {0.3})),
      GNN_OP_ROW("cosine_embedding_loss", cosine_embedding_loss(x[0], x[1], 2 * x[2] - 1, {-0.3})),
      GNN_OP_ROW("triplet_margin_loss",
                 triplet_margin_loss(x[0], x[1], x[2], {.reduction = Reduction::None})),
      GNN_MODULE_ROW("GRUCell", GRUCell, (3, 2), m(x[0], x[1])),
      GNN_MODULE_ROW("LSTMCell", LSTMCell, (3, 2, CellOptions{false}), both(m(x[0]))),
      GNN_MODULE_ROW("GRU", GRU, (3, 2, RecurrentOptions{.num_layers = 2, .bidirectional = true}),
                     both(m(x[0], x[1]))),
      GNN_MODULE_ROW("GRU of one sequence", GRU, (2, 2, RecurrentOptions{.batch_first = true}),
                     both(m(x[0]))),
      GNN_MODULE_ROW("LSTM", LSTM, (3, 2, RecurrentOptions{.num_layers = 2, .batch_first = true}),
                     all_of(m(x[0], {x[1], x[2]}))),
      GNN_MODULE_ROW("MultiheadAttention", MultiheadAttention, (4, 2),
                     both(m(x[0], x[1], x[1], {.attn_mask = x[2]}))),
      GNN_MODULE_ROW(
          "MultiheadAttention with padding", MultiheadAttention,
          (4, 2, MultiheadAttentionOptions{0, false, 2, 3, true}),
          both(m(x[0], x[1], x[2], {.key_padding_mask = x[3] > 0, .average_attn_weights = false}))),
      GNN_MODULE_ROW("MultiheadAttention, causal", MultiheadAttention, (4, 2),
                     both(m(x[0], x[0], x[0], {.is_causal = true}))),
      GNN_MODULE_ROW("PReLU", PReLU, (2), m(x[0])),
      GNN_MODULE_ROW("PReLU of one slope", PReLU, (1), m(x[0])),
      GNN_MODULE_ROW("Bilinear", Bilinear, (2, 3, 2), m(x[0], x[1])),
      GNN_MODULE_ROW("RMSNorm", RMSNorm, (3, RMSNormOptions{1e-3}), m(x[0])),
      GNN_MODULE_ROW("InstanceNorm", InstanceNorm,
                     (2, InstanceNormOptions{.affine = true, .track_running_stats = true}),
                     m(x[0], x[1])),
      GNN_MODULE_ROW("InstanceNorm of one graph", InstanceNorm, (2), m(x[0])),
  };
}

}  // namespace gnn::test
