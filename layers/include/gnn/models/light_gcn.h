#pragma once

#include <gnn/layers/conv/lg_conv.h>
#include <gnn/layers/embedding.h>
#include <gnn/models/link_decoder.h>

namespace gnn {

struct LightGCNOptions {
  /// The weight of the table and of each layer, or one for all. By default 1 / (num_layers + 1).
  std::vector<double> alpha = {};
  bool normalize = true;
  /// Gives the table a row-sparse gradient. That pays on batches, which name their rows by `n_id`.
  bool sparse = false;
};

struct LightGCNInputs {
  Tensor edge_weight = {};
  /// If the graph is a sampled part, the table's row for each of its nodes.
  Tensor n_id = {};
};

struct RecommendOptions {
  Tensor edge_weight = {};
  /// Whom to recommend to, and among which nodes. By default all.
  Tensor src_index = {}, dst_index = {};
  int64_t k = 1;
};

/// He et al.'s recommender:  z = sum_l alpha_l LGConv^l(embedding),  and a link scores z_i · z_j.
///
/// Users and items are numbered together, and the graph has each link in both directions.
class LightGCN : public Module, public Callable<LightGCN> {
 public:
  using Options = LightGCNOptions;
  LightGCN(int64_t num_nodes, int64_t embedding_dim, int64_t num_layers,
           const Options& options = {});

  Tensor get_embedding(const EdgeIndex& edges, const LightGCNInputs& inputs = {}) const;
  /// The score of each pair, as a logit.
  Tensor forward(const EdgeIndex& edges, const NodePairs& pairs,
                 const LightGCNInputs& inputs = {}) const;
  /// 0 or 1 for each pair, or with `prob` its probability.
  Tensor predict_link(const EdgeIndex& edges, const NodePairs& pairs,
                      const LightGCNInputs& inputs = {}, bool prob = false) const;
  /// int64 [sources, k]: the best nodes for each source, scored a block of sources at a time. As
  /// in PyG, known links are among them.
  Tensor recommend(const EdgeIndex& edges, const RecommendOptions& options = {}) const;

  /// The binary cross-entropy of scores against labels of 0 and 1.
  Tensor link_pred_loss(const Tensor& pred, const Tensor& edge_label) const;
  /// Bayesian personalised ranking: the mean of -log sigmoid(positive - negative), plus
  /// `lambda_reg` times the squares of the table's rows `node_id`, or of all, over the pairs.
  Tensor recommendation_loss(const Tensor& pos_edge_rank, const Tensor& neg_edge_rank,
                             const Tensor& node_id = {}, double lambda_reg = 1e-4) const;

  Embedding& embedding;

 private:
  const Tensor& alpha_;
  const LGConv& conv_;
};

}  // namespace gnn
