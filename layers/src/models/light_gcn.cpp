#include <gnn/core/guards.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/checks.h>
#include <gnn/models/light_gcn.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "layers/src/models/tables.h"

namespace gnn {
namespace {

Tensor layer_weights(int64_t num_layers, std::vector<double> alpha) {
  require(num_layers >= 0, "LightGCN", "num_layers must not be negative, got {}", num_layers);
  if (alpha.size() <= 1) {
    const double each = alpha.empty() ? 1.0 / static_cast<double>(num_layers + 1) : alpha.front();
    alpha.assign(num_layers + 1, each);
  }
  require(std::ssize(alpha) == num_layers + 1, "LightGCN",
          "alpha needs {} weights, for the table and each layer, got {}", num_layers + 1,
          alpha.size());
  return tensor(alpha).to(DType::Float32);
}

}  // namespace

LightGCN::LightGCN(int64_t num_nodes, int64_t embedding_dim, int64_t num_layers,
                   const Options& options)
    : embedding(add<Embedding>("embedding", num_nodes, embedding_dim,
                               detail::table_options(options.sparse))),
      alpha_(add_statistic("alpha", layer_weights(num_layers, options.alpha))),
      conv_(add<LGConv>("conv", {.normalize = options.normalize})) {
  embedding.weight.assign(glorot_init({num_nodes, embedding_dim}));
}

Tensor LightGCN::get_embedding(const EdgeIndex& edges, const LightGCNInputs& inputs) const {
  Tensor x = detail::table_rows(embedding, inputs.n_id);
  require(x.dim() == 2 && x.size(0) == edges.num_nodes(), "LightGCN",
          "the graph has {} nodes, but {} has {}", edges.num_nodes(),
          inputs.n_id.defined() ? "n_id" : "the table", x.size(0));
  Tensor out = upcast(x) * alpha_[0];
  for (int64_t layer = 1; layer < alpha_.numel(); ++layer) {
    x = conv_(x, edges, inputs.edge_weight);
    out = add_into(std::move(out), upcast(x) * alpha_[layer]);
  }
  return out.to(x.dtype());
}

Tensor LightGCN::forward(const EdgeIndex& edges, const NodePairs& pairs,
                         const LightGCNInputs& inputs) const {
  const Tensor z = get_embedding(edges, inputs);
  return pair_dot(z, z, pairs);
}

Tensor LightGCN::predict_link(const EdgeIndex& edges, const NodePairs& pairs,
                              const LightGCNInputs& inputs, bool prob) const {
  const Tensor probabilities = sigmoid(forward(edges, pairs, inputs));
  return prob ? probabilities : round(probabilities);
}

Tensor LightGCN::recommend(const EdgeIndex& edges, const RecommendOptions& options) const {
  constexpr int64_t kBlockScores = 1 << 22;
  const NoGradGuard no_grad;
  const Tensor z = upcast(get_embedding(edges, {.edge_weight = options.edge_weight}));
  for (const Tensor& index : {options.src_index, options.dst_index}) {
    require(!index.defined() || (is_integer(index.dtype()) && index.dim() == 1), "LightGCN",
            "src_index and dst_index must be integer vectors, got {}", index);
  }
  const Tensor sources = options.src_index.defined() ? z[options.src_index] : z;
  const Tensor candidates = options.dst_index.defined() ? z[options.dst_index] : z;
  require(options.k > 0 && options.k <= candidates.size(0), "LightGCN",
          "k must lie between 1 and the {} candidates, got {}", candidates.size(0), options.k);
  const AutocastGuard exact_scores(std::nullopt);
  std::vector<Tensor> blocks;
  for (const Tensor& block :
       split(sources, std::max<int64_t>(1, kBlockScores / candidates.size(0)))) {
    blocks.push_back(topk(linear(block, candidates), options.k).indices.clone());
  }
  Tensor best = cat(blocks);
  if (!options.dst_index.defined()) return best;
  return options.dst_index.to(DType::Int64)[flatten(best)].reshape(best.shape());
}

Tensor LightGCN::link_pred_loss(const Tensor& pred, const Tensor& edge_label) const {
  return binary_cross_entropy_with_logits(pred, edge_label.to(pred.dtype()));
}

Tensor LightGCN::recommendation_loss(const Tensor& pos_edge_rank, const Tensor& neg_edge_rank,
                                     const Tensor& node_id, double lambda_reg) const {
  require(pos_edge_rank.dim() > 0 && pos_edge_rank.shape() == neg_edge_rank.shape(), "LightGCN",
          "needs a negative score for each positive one, got {} and {}", pos_edge_rank,
          neg_edge_rank);
  const Tensor leads = upcast(pos_edge_rank) - neg_edge_rank;
  Tensor loss =
      binary_cross_entropy_with_logits(leads, ones_like(leads), {.reduction = Reduction::Sum}) /
      std::max<int64_t>(1, leads.numel());
  if (lambda_reg == 0) return loss;
  return loss + sum(square(upcast(detail::table_rows(embedding, node_id)))) * lambda_reg /
                    std::max<int64_t>(1, leads.size(0));
}

}  // namespace gnn
