#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/train/link_metrics.h>

#include <cmath>
#include <numeric>
#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(LinkRanking);

using PairSet = std::set<std::pair<int64_t, int64_t>>;

/// Their products are exact in every type, and often tie.
Array small_integers(const Shape& shape, Cases& cases) {
  Array array(shape);
  for (double& value : array.values) value = static_cast<double>(cases.integer(-2, 2));
  return array;
}

EdgeIndex random_links(int64_t n, int64_t m, Cases& cases, PairSet& pairs) {
  const int64_t count = cases.integer(1, n * m);
  const Indices sources = cases.indices(count, n), targets = cases.indices(count, m);
  for (int64_t e = 0; e < count; ++e) pairs.emplace(sources[e], targets[e]);
  return {stack({tensor(sources), tensor(targets)}), n, m};
}

LinkScorer scorer_of_matrix(const Tensor& scores) {
  return {scores.size(0), scores.size(1), [=](const Tensor& rows, int64_t first, int64_t count) {
            return scores[rows.to(scores.device())].slice(1, first, first + count);
          }};
}

/// The mean of the first and the last place that the target could take among `rivals`.
double rank_by_sorting(double own, std::vector<double> rivals) {
  rivals.push_back(own);
  std::ranges::sort(rivals, std::greater());
  const auto [first, end] = std::equal_range(rivals.begin(), rivals.end(), own, std::greater());
  return static_cast<double>((first - rivals.begin() + 1) + (end - rivals.begin())) / 2;
}

TEST_P(LinkRanking, TopKAndRanksAgreeWithSortingAtEveryBlockSize) {
  Cases cases;
  for (const int64_t block_size : {1, 5, 23, 300, 1 << 20}) {
    const int64_t n = cases.integer(2, 7), m = cases.integer(3, 12), k = cases.integer(1, 13);
    const Array users = small_integers({n, 3}, cases), items = small_integers({m, 3}, cases);
    const Array scores = product(users, transposed(items));
    PairSet known, unused;
    const EdgeIndex exclude = random_links(n, m, cases, known).to(device());
    LinkScorer scorer = dot_product_scorer(make(users), make(items));
    scorer.block_size = block_size;

    const Indices sources = cases.indices(n + 1, n);
    std::vector<double> best, best_scores;
    for (const int64_t source : sources) {
      Indices order(m);
      std::iota(order.begin(), order.end(), 0);
      std::erase_if(order, [&](int64_t j) { return known.contains({source, j}); });
      std::ranges::sort(order, {}, [&](int64_t j) { return std::pair(-scores(source, j), j); });
      order.resize(k, -1);
      for (const int64_t j : order) {
        best.push_back(static_cast<double>(j));
        best_scores.push_back(j < 0 ? -INFINITY : scores(source, j));
      }
    }
    const TopLinks top = top_k_links(scorer, k, {.exclude = exclude, .sources = indices(sources)});
    EXPECT_TRUE(has_values(top.targets, best));
    EXPECT_TRUE(has_values(top.scores, best_scores));

    const EdgeIndex links = random_links(n, m, cases, unused);
    const Indices from = links.source().to_vector<int64_t>(),
                  to = links.target().to_vector<int64_t>();
    std::vector<double> ranks;
    for (size_t e = 0; e < from.size(); ++e) {
      std::vector<double> rivals;
      for (int64_t j = 0; j < m; ++j) {
        if (j != to[e] && !known.contains({from[e], j})) rivals.push_back(scores(from[e], j));
      }
      ranks.push_back(rank_by_sorting(scores(from[e], to[e]), rivals));
    }
    EXPECT_TRUE(has_values(filtered_ranks(scorer, links.to(device()), exclude), ranks));
  }
}

TEST_P(LinkRanking, TriplesAreRankedByTailAndByHead) {
  constexpr int64_t kEntities = 6, kRelations = 2, kKnown = 30, kAsked = 9;
  Cases cases;
  // A row for each entity and relation.
  const Array tails = small_integers({kEntities * kRelations, kEntities}, cases);
  const Array heads = small_integers({kEntities * kRelations, kEntities}, cases);
  Indices triples;
  std::set<Indices> known;
  for (int64_t i = 0; i < kKnown; ++i) {
    const Indices triple = {cases.integer(0, kEntities - 1), cases.integer(0, kRelations - 1),
                            cases.integer(0, kEntities - 1)};
    triples.insert(triples.end(), triple.begin(), triple.end());
    known.insert(triple);
  }
  std::vector<double> ranks;
  for (const int asked : {2, 0}) {
    for (int64_t i = 0; i < kAsked; ++i) {
      Indices triple(&triples[3 * i], &triples[3 * i + 3]);
      const auto score = [&] {
        return (asked == 2 ? tails : heads)(triple[2 - asked] * kRelations + triple[1],
                                            triple[asked]);
      };
      const double own = score();
      std::vector<double> rivals;
      for (triple[asked] = 0; triple[asked] < kEntities; ++triple[asked]) {
        if (!known.contains(triple)) rivals.push_back(score());
      }
      ranks.push_back(rank_by_sorting(own, rivals));
    }
  }
  const auto rows_of = [](const Tensor& table) {
    return [=](const Tensor& entity, const Tensor& relation) {
      return table[entity * kRelations + relation];
    };
  };
  const Tensor all = indices(triples).reshape({kKnown, 3});
  const TripleScorer scorer{kEntities, rows_of(make(tails)), rows_of(make(heads)), 4 * kEntities};
  EXPECT_TRUE(has_values(filtered_ranks(scorer, all.slice(0, 0, kAsked), all), ranks));
  EXPECT_REFUSED(filtered_ranks(scorer, tensor({{0, 0, 6}}), all), "entity 6", "[0, 6)");
}

TEST(LinkMetrics, EqualScoresGetTheMiddleRank) {
  const EdgeIndex link(tensor({{0}, {0}}), 1, 11), known(tensor({{0, 0, 0}, {0, 3, 4}}), 1, 11);
  const LinkScorer scorer = scorer_of_matrix(zeros({1, 11}));
  EXPECT_TRUE(has_values(filtered_ranks(scorer, link), {6}));
  EXPECT_TRUE(has_values(filtered_ranks(scorer, link, known), {5}));
  EXPECT_DOUBLE_EQ(mrr(tensor({1.0, 2.5, 4.0})), (1 + 0.4 + 0.25) / 3);
  EXPECT_DOUBLE_EQ(hits_at_k(tensor({1.0, 2.0, 2.5, 4.0}), 2), 0.5);
  EXPECT_REFUSED(mrr(tensor({0.0})), "from 1");
}

// The figures are PyG 2.7's, in float64.
TEST(LinkMetrics, AtKAreThoseOfPyG) {
  const TopLinks top{arange(4), tensor({{4, 1, 0}, {2, 3, 5}, {0, 1, 2}, {5, 4, 3}})};
  const Tensor truth = tensor({{0, 0, 1, 1, 1, 1, 1, 3}, {1, 5, 2, 5, 0, 1, 4, 0}});
  for (const Tensor& links : {truth, cat({truth, truth}, 1)}) {
    const MetricsAtK metrics = metrics_at_k(top, EdgeIndex(links, 4, 6));
    EXPECT_NEAR(metrics.precision, 0.3333333333333333, 1e-14);
    EXPECT_NEAR(metrics.recall, 0.3, 1e-14);
    EXPECT_NEAR(metrics.map, 0.2685185185185185, 1e-14);
    EXPECT_NEAR(metrics.ndcg, 0.3635902987562254, 1e-14);
    EXPECT_NEAR(metrics.hit_ratio, 0.6666666666666666, 1e-14);
  }
  EXPECT_REFUSED(metrics_at_k(top, EdgeIndex(tensor({{4}, {0}}), 5, 6)), "none of the 4 sources");
}

TEST(LinkMetrics, NoBlockPassesItsSizeAndEachPairIsScoredOnce) {
  int64_t pairs = 0, largest = 0;
  const LinkScorer scorer{300, 300,
                          [&](const Tensor& rows, int64_t first, int64_t count) {
                            EXPECT_FALSE(grad_enabled());
                            pairs += rows.numel() * count;
                            largest = std::max(largest, rows.numel() * count);
                            const Tensor gap = rows.unsqueeze(1) - (arange(count) + first);
                            return -(gap * gap).to(DType::Float32);
                          },
                          5000};
  const TopLinks top = top_k_links(scorer, 2, {.exclude_self = true});
  EXPECT_EQ(pairs, 300 * 300);
  EXPECT_LE(largest, 5000);
  EXPECT_TRUE(has_values(top.targets[0], {1, 2}));
  EXPECT_TRUE(has_values(top.targets[280], {279, 281}));
}

TEST(LinkMetrics, NanAndMismatchesNeverPassSilently) {
  const LinkScorer scorer = scorer_of_matrix(tensor<float>({{1, NAN, -INFINITY, 0}}));
  const EdgeIndex first(tensor({{0}, {0}}), 1, 4), second(tensor({{0}, {1}}), 1, 4);
  EXPECT_REFUSED(top_k_links(scorer, 1), "source 0 and target 1", "NaN");
  EXPECT_TRUE(has_values(top_k_links(scorer, 3, {.exclude = second}).targets, {0, 3, -1}));
  EXPECT_TRUE(std::isnan(hits_at_k(filtered_ranks(scorer, first), 1)));
  EXPECT_TRUE(std::isnan(mrr(filtered_ranks(scorer, second, second))));
  EXPECT_TRUE(has_values(filtered_ranks(scorer, first, second), {1}));
  EXPECT_REFUSED(top_k_links(scorer, 0), "at least 1");
  EXPECT_REFUSED(top_k_links(scorer, 1, {.exclude = first.reversed()}), "exclude has 4 sources");
  EXPECT_REFUSED(top_k_links(scorer, 1, {.exclude_self = true}), "one type of node");
  EXPECT_REFUSED(top_k_links(scorer, 1, {.sources = tensor({1})}), "outside [0, 1)");
  EXPECT_REFUSED(top_k_links({1, 5, scorer.block}, 1), "[1, 5]");
  EXPECT_REFUSED(dot_product_scorer(zeros({2, 3}), zeros({2, 4})), "width");
}

}  // namespace
}  // namespace gnn::test
