#include <gnn/core/guards.h>
#include <gnn/ops/join.h>
#include <gnn/train/link_metrics.h>

#include <cmath>

#include "gnn/internal/backend/parallel.h"
#include "train/src/metrics/link_scores.h"

namespace gnn {

using namespace detail;

namespace {

constexpr const char* kRanksOp = "filtered_ranks";

template <class T>
double middle_rank(std::span<const T> scores, int64_t target,
                   std::span<const LinkSets::Link> known) {
  const T own = scores[target];
  int64_t above = 0, tied = 0, unordered = 0;
  const auto count = [&](T score, int64_t times) {
    above += score > own ? times : 0;
    tied += score == own ? times : 0;
    unordered += std::isnan(score) ? times : 0;
  };
  for (const T score : scores) count(score, 1);
  for (const LinkSets::Link& link : known) {
    if (link.second != target) count(scores[link.second], -1);
  }
  return unordered > 0 ? NAN : static_cast<double>(above) + static_cast<double>(tied + 1) / 2;
}

/// Appends the rank of each of `targets`, where `rows_of` gives the scores of queries [begin, end).
template <class RowsOf>
void add_ranks(std::vector<double>& ranks, const std::vector<int64_t>& queries,
               const std::vector<int64_t>& targets, const LinkSets& known, int64_t candidates,
               int64_t block_size, const RowsOf& rows_of) {
  const NoGradGuard no_grad;
  const int64_t n = std::ssize(targets);
  const int64_t height = std::max<int64_t>(block_size / std::max<int64_t>(candidates, 1), 1);
  ranks.resize(ranks.size() + n);
  const std::span added = std::span(ranks).last(n);
  for (int64_t begin = 0; begin < n; begin += height) {
    const int64_t rows = std::min(height, n - begin);
    const Tensor block = scores_on_host(kRanksOp, rows_of(begin, begin + rows), rows, candidates);
    with_scores(block, [&](const auto* scores) {
      parallel_tasks(rows, items_per_task(candidates), [&](int64_t r, int) {
        added[begin + r] = middle_rank(std::span(scores + r * candidates, candidates),
                                       targets[begin + r], known.of(queries[begin + r]));
      });
    });
  }
}

/// As [n, 3] in a row.
std::vector<int64_t> checked_triples(std::string_view name, const Tensor& triples,
                                     int64_t entities) {
  GNN_CHECK(triples.dim() == 2 && triples.size(1) == 3 && is_integer(triples.dtype()), kRanksOp,
            "{} must be integers [n, 3], got {}", name, describe(triples));
  std::vector<int64_t> values = triples.to_vector<int64_t>();
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_relation = i % 3 == 1;
    const int64_t end = is_relation ? INT32_MAX : entities;
    GNN_CHECK(values[i] >= 0 && values[i] < end, kRanksOp,
              "row {} of {} has the {} {}, which is outside [0, {})", i / 3, name,
              is_relation ? "relation" : "entity", values[i], end);
  }
  return values;
}

template <class Worth>
double mean_of_ranks(std::string_view op, const Tensor& ranks, const Worth& worth) {
  GNN_CHECK(ranks.dim() == 1 && ranks.numel() > 0, op, "needs ranks [n], with n > 0, got {}",
            describe(ranks));
  double total = 0;
  for (const double rank : ranks.to_vector<double>()) {
    if (std::isnan(rank)) return NAN;
    GNN_CHECK(rank >= 1, op, "ranks count from 1, got {}", rank);
    total += worth(rank);
  }
  return total / static_cast<double>(ranks.numel());
}

}  // namespace

MetricsAtK metrics_at_k(const TopLinks& top, const EdgeIndex& truth) {
  constexpr const char* kOp = "metrics_at_k";
  GNN_CHECK(top.sources.dim() == 1 && top.targets.dim() == 2 && top.targets.size(1) > 0 &&
                top.targets.size(0) == top.sources.size(0),
            kOp, "needs sources [n] and targets [n, k], got {} and {}", describe(top.sources),
            describe(top.targets));
  const auto sources = top.sources.to_vector<int64_t>(), targets = top.targets.to_vector<int64_t>();
  for (const int64_t source : sources) {
    GNN_CHECK(source >= 0 && source < truth.num_sources(), kOp,
              "the source {} is outside the truth's [0, {})", source, truth.num_sources());
  }
  const LinkSets links(truth, sources);
  const int64_t k = top.targets.size(1);
  MetricsAtK sums;
  double counted = 0;
  for (int64_t row = 0; row < std::ssize(sources); ++row) {
    const auto due = links.of(sources[row]);
    if (due.empty()) continue;
    double hits = 0, precisions = 0, gain = 0, best_gain = 0;
    for (int64_t place = 0; place < k; ++place) {
      const double discount = 1 / std::log2(static_cast<double>(place + 2));
      if (place < std::ssize(due)) best_gain += discount;
      if (!LinkSets::holds(due, targets[row * k + place])) continue;
      precisions += ++hits / static_cast<double>(place + 1);
      gain += discount;
    }
    sums.precision += hits / static_cast<double>(k);
    sums.recall += hits / static_cast<double>(due.size());
    sums.map += precisions / static_cast<double>(std::min<int64_t>(std::ssize(due), k));
    sums.ndcg += gain / best_gain;
    sums.hit_ratio += hits > 0 ? 1 : 0;
    ++counted;
  }
  GNN_CHECK(counted > 0, kOp, "none of the {} sources has a link in the truth", sources.size());
  return {sums.precision / counted, sums.recall / counted, sums.map / counted, sums.ndcg / counted,
          sums.hit_ratio / counted};
}

Tensor filtered_ranks(const LinkScorer& scorer, const EdgeIndex& links, const EdgeIndex& known) {
  require_scorer(kRanksOp, scorer);
  require_same_nodes(kRanksOp, "links", scorer, links);
  require_same_nodes(kRanksOp, "known", scorer, known);
  const Tensor sources = links.source().to(Device::cpu());
  const std::vector<int64_t> queries = sources.to_vector<int64_t>();
  const int64_t m = scorer.num_targets;
  const auto rows_of = [&](int64_t begin, int64_t end) {
    std::vector<Tensor> parts;
    for (int64_t first = 0; first < m; first += scorer.block_size) {
      const int64_t count = std::min(scorer.block_size, m - first);
      parts.push_back(scores_on_host(
          kRanksOp, scorer.block(sources.slice(0, begin, end), first, count), end - begin, count));
    }
    return parts.size() == 1 ? parts[0] : cat(parts, 1);
  };
  std::vector<double> ranks;
  add_ranks(ranks, queries, links.target().to_vector<int64_t>(), LinkSets(known, queries), m,
            scorer.block_size, rows_of);
  return tensor(ranks);
}

Tensor filtered_ranks(const TripleScorer& scorer, const Tensor& triples, const Tensor& known) {
  GNN_CHECK(
      (scorer.tails || scorer.heads) && scorer.block_size > 0, kRanksOp,
      "the scorer needs a function for the tails or the heads, and a block_size of at least 1");
  const std::vector<int64_t> asked = checked_triples("triples", triples, scorer.num_entities);
  const std::vector<int64_t> facts = checked_triples("known", known, scorer.num_entities);
  std::vector<double> ranks;
  for (const int given : {0, 2}) {
    const EntityScores& score = given == 0 ? scorer.tails : scorer.heads;
    if (!score) continue;
    const auto link_at = [&](const std::vector<int64_t>& values, size_t i) {
      return LinkSets::Link(values[i + given] * INT32_MAX + values[i + 1], values[i + 2 - given]);
    };
    std::vector<LinkSets::Link> links;
    links.reserve(facts.size() / 3);
    for (size_t i = 0; i < facts.size(); i += 3) links.push_back(link_at(facts, i));
    std::vector<int64_t> queries, targets;
    for (size_t i = 0; i < asked.size(); i += 3) {
      queries.push_back(link_at(asked, i).first);
      targets.push_back(link_at(asked, i).second);
    }
    const Tensor columns = triples.to(DType::Int64).t().contiguous();
    add_ranks(ranks, queries, targets, LinkSets(std::move(links)), scorer.num_entities,
              scorer.block_size, [&](int64_t begin, int64_t end) {
                return score(columns[given].slice(0, begin, end), columns[1].slice(0, begin, end));
              });
  }
  return tensor(ranks);
}

double mrr(const Tensor& ranks) {
  return mean_of_ranks("mrr", ranks, [](double rank) { return 1 / rank; });
}

double hits_at_k(const Tensor& ranks, int64_t k) {
  GNN_CHECK(k > 0, "hits_at_k", "k must be at least 1, got {}", k);
  return mean_of_ranks("hits_at_k", ranks,
                       [&](double rank) { return rank <= static_cast<double>(k) ? 1.0 : 0.0; });
}

}  // namespace gnn
