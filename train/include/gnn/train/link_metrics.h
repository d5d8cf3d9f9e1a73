#pragma once

// Metrics that set held-out links against all candidates. Against sampled negatives, use roc_auc,
// average_precision, mrr and hits_at_k of metrics.h.

#include <gnn/train/top_k.h>

namespace gnn {

/// PyG's LinkPredPrecision, LinkPredRecall, LinkPredMAP, LinkPredNDCG and LinkPredHitRatio.
struct MetricsAtK {
  double precision = 0, recall = 0, map = 0, ndcg = 0, hit_ratio = 0;
};

/// The means over those sources of `top` that have a link in `truth`; k is the width of `top`.
/// A link that is repeated counts once.
MetricsAtK metrics_at_k(const TopLinks& top, const EdgeIndex& truth);

/// fp64 [links] on the CPU: the place of each link's target, from 1, among all targets of its
/// source but the other `known` ones. Targets that tie share the middle of their places. A NaN
/// among the scores that count makes the rank NaN.
Tensor filtered_ranks(const LinkScorer& scorer, const EdgeIndex& links,
                      const EdgeIndex& known = {});

/// Gives the scores [n, entities] of all entities as the other end of these entities and relations,
/// which are int64 [n] on the triples' device.
using EntityScores = std::function<Tensor(const Tensor& entities, const Tensor& relations)>;

struct TripleScorer {
  int64_t num_entities = 0;
  /// Of the tails, given heads; and of the heads, given tails. Either may be empty.
  EntityScores tails = {}, heads = {};
  /// The most scores in a block, which has at least one row.
  int64_t block_size = int64_t{1} << 20;
};

/// The same for `triples` [n, 3] of head, relation and tail: the ranks of the tails, and then those
/// of the heads. `known` [m, 3] has the triples of all splits.
Tensor filtered_ranks(const TripleScorer& scorer, const Tensor& triples, const Tensor& known);

/// The mean of 1 / rank, and the share of ranks that are at most `k`. NaN if a rank is.
double mrr(const Tensor& ranks);
double hits_at_k(const Tensor& ranks, int64_t k);

}  // namespace gnn
