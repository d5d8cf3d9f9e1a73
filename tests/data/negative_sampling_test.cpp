#include <gnn/data/negative_sampling.h>
#include <gnn/ops/random.h>

#include <cmath>

#include "tests/data/typed_graphs.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(NegativeSampling);

/// All pairs but the `excluded` ones come, equally often.
void expect_uniform(const Pairs& drawn, const std::set<Pair>& excluded, int64_t all_pairs) {
  std::map<Pair, double> counts;
  for (const Pair& pair : drawn) ++counts[pair];
  ASSERT_EQ(counts.size(), all_pairs - excluded.size());
  const double mean = static_cast<double>(drawn.size()) / static_cast<double>(counts.size());
  for (const auto& [pair, count] : counts) {
    EXPECT_FALSE(excluded.contains(pair));
    EXPECT_NEAR(count, mean, 4.5 * std::sqrt(mean));
  }
}

// From no edge to so many that most tries fail, and the search decides.
TEST_P(NegativeSampling, IsUniformOverThePairsThatAreNoLink) {
  Cases cases;
  for (const int64_t count : {0, 10, 100}) {
    for (const int64_t targets : {7, 9}) {
      Pairs links;
      for (int64_t i = 0; i < count; ++i)
        links.emplace_back(cases.integer(0, 5), cases.integer(0, 6));
      HeteroData shop;
      const EdgeIndex edges = shop[kBuys].edge_index = edges_of(links, 7, targets).to(device());
      NegativeSamplingOptions options{.num_neg_samples = 3000, .seed = 1};
      std::set<Pair> excluded = set_of(links);
      expect_uniform(pairs_in(negative_sampling(shop, kBuys, options)), excluded, 7 * targets);
      if (targets != 7) continue;
      for (int64_t node = 0; node < 7; ++node) excluded.emplace(node, node);
      expect_uniform(pairs_in(negative_sampling(edges, options)), excluded, 49);
      if (count > 10) continue;
      for (const auto& [source, target] : links) excluded.emplace(target, source);
      options.force_undirected = true;
      expect_uniform(pairs_in(negative_sampling(edges, options)), excluded, 49);
    }
  }
}

TEST_P(NegativeSampling, KeepsEachSource) {
  const EdgeIndex edges =
      edges_of({{0, 1}, {0, 4}, {1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}, {0, 1}}, 3, 5).to(device());
  const Pairs drawn = pairs_in(
      negative_sampling(edges, {.num_neg_samples = 900, .sources = tensor({0}), .seed = 1}));
  expect_uniform(drawn, {{0, 1}, {0, 4}}, 5);
  EXPECT_EQ(longs(negative_sampling(edges, {.sources = tensor({2, 0, 2})})[0]), (Indices{2, 0, 2}));
  EXPECT_REFUSED(negative_sampling(edges, {.sources = edges.source()}), "source 1", "every target");
  EXPECT_EQ(
      longs(negative_sampling(edges, {.sources = edges.source(), .skip_full_sources = true})[0]),
      (Indices{0, 0, 0}));
}

TEST_P(NegativeSampling, DependsOnTheGeneratorAlone) {
  Cases cases;
  Data graph;
  add_random_edges(graph, 30, 500, 5000, cases);
  const auto drawn = [&](Device where, int threads) {
    const Threads count(threads);
    manual_seed(4);
    return pairs_in(negative_sampling(graph.edge_index.to(where)));
  };
  const Pairs first = drawn(device(), 3);
  EXPECT_EQ(first.size(), 5000);
  EXPECT_EQ(first, drawn(Device::cpu(), 1));
  EXPECT_NE(first, pairs_in(negative_sampling(graph.edge_index)));
  const std::set<Pair> links = set_of(pairs_in(graph.edge_index));
  EXPECT_TRUE(std::ranges::none_of(first, [&](const Pair& pair) { return links.contains(pair); }));
}

TEST_P(NegativeSampling, RefusesACompleteGraphAndBadOptions) {
  const EdgeIndex pair = edges_of({{0, 1}, {1, 0}}, 2, 2).to(device());
  const EdgeIndex star = edges_of({{0, 0}, {0, 1}}, 1, 2).to(device());
  EXPECT_REFUSED(negative_sampling(pair), "no negative pair", "complete");
  EXPECT_REFUSED(negative_sampling(star), "no negative pair");
  EXPECT_REFUSED(negative_sampling(star, {.force_undirected = true}), "bipartite");
  EXPECT_REFUSED(negative_sampling(pair, {.num_neg_samples = -1}), "-1");
  EXPECT_REFUSED(negative_sampling(pair, {.sources = tensor({2}), .bipartite = true}), "outside");
  EXPECT_EQ(negative_sampling(pair, {.num_neg_samples = 0}).shape(), (Shape{2, 0}));
}

}  // namespace
}  // namespace gnn::test::typed
