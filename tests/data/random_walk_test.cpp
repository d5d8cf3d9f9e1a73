#include <gnn/sparse/random_walk.h>

#include <cmath>

#include "tests/data/typed_graphs.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RandomWalks);

void expect_shares(const Indices& drawn, const std::map<int64_t, double>& weights) {
  double total = 0;
  for (const auto& [node, weight] : weights) total += weight;
  const auto count = static_cast<double>(drawn.size());
  for (const auto& [node, weight] : weights) {
    const double share = weight / total;
    EXPECT_NEAR(std::ranges::count(drawn, node), count * share,
                4.5 * std::sqrt(count * share * (1 - share)));
  }
}

// From 0 the only way is to 1 or 2. From 1, node 0 is back, 2 is near, and 3, given twice, is far.
TEST_P(RandomWalks, TakeNode2VecsOdds) {
  const EdgeIndex edges =
      edges_of({{1, 3}, {0, 1}, {1, 0}, {1, 2}, {0, 2}, {1, 3}}, 4, 4).to(device());
  for (const auto& [p, q] : {std::pair(1.0, 1.0), {0.25, 1}, {2, 0.5}, {40, 20}, {1e-300, 1}}) {
    const Tensor walks = random_walk(edges, zeros({3000}, DType::Int64), 2, {p, q, 1});
    expect_shares(longs(walks.select(1, 1)), {{1, 1}, {2, 1}});
    Indices after_one;
    for (const auto& [second, third] : pairs_in(walks.t().slice(0, 1, 3))) {
      if (second == 1) after_one.push_back(third);
      EXPECT_TRUE(second == 1 || third == 2) << "no edge leaves node 2";
    }
    expect_shares(after_one, {{0, 1 / p}, {2, 1}, {3, 2 / q}});
  }
}

TEST_P(RandomWalks, FollowEdgesAndDependOnTheSeedAlone) {
  Cases cases;
  Data graph;
  add_random_edges(graph, 20, 20, 90, cases);
  const std::set<Pair> edges = set_of(pairs_in(graph.edge_index));
  const Indices sources = longs(graph.edge_index.source());
  for (const RandomWalkOptions& options : {RandomWalkOptions{1, 1, 2}, {0.3, 3, 2}}) {
    const Tensor walks = random_walk(graph.edge_index.to(device()), arange(20), 9, options);
    ASSERT_EQ(walks.shape(), (Shape{20, 10}));
    const Indices nodes = longs(walks);
    EXPECT_EQ(nodes, longs(random_walk(graph.edge_index, arange(20), 9, options)));
    for (int64_t i = 0; i < 200; ++i) {
      if (i % 10 == 0) {
        EXPECT_EQ(nodes[i], i / 10);
      } else if (!edges.contains({nodes[i - 1], nodes[i]})) {
        EXPECT_EQ(nodes[i], nodes[i - 1]);
        EXPECT_EQ(std::ranges::count(sources, nodes[i]), 0);
      }
    }
  }
  EXPECT_NE(longs(random_walk(graph.edge_index, arange(20), 9)),
            longs(random_walk(graph.edge_index, arange(20), 9)));
}

TEST_P(RandomWalks, StepAlongARelation) {
  const EdgeIndex edges = edges_of({{2, 4}, {0, 3}, {2, 0}, {2, 4}}, 3, 5).to(device());
  EXPECT_EQ(longs(random_step(edges, tensor({0, 1, -1}))), (Indices{3, -1, -1}));
  expect_shares(longs(random_step(edges, full({900}, 2, DType::Int32), 1)), {{0, 1}, {4, 2}});
  EXPECT_REFUSED(random_step(edges, tensor({3})), "source 3 is outside [-1, 3)");
  EXPECT_REFUSED(random_walk(edges, tensor({0}), 1), "bipartite");
}

TEST_P(RandomWalks, RefuseBadOptions) {
  const EdgeIndex edges = edges_of({}, 2, 2).to(device());
  EXPECT_EQ(longs(random_walk(edges, tensor({1}), 2, {.p = 2})), (Indices{1, 1, 1}));
  EXPECT_REFUSED(random_walk(edges, tensor({2}), 1), "outside");
  EXPECT_REFUSED(random_walk(edges, tensor({0}), -1), "walk_length");
  EXPECT_REFUSED(random_walk(edges, tensor({0}), 1, {.q = 0}), "above 0");
}

}  // namespace
}  // namespace gnn::test::typed
