#include <gnn/data/neighbor_loader.h>

#include <cmath>
#include <map>
#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Negatives);

using NodePair = std::pair<int64_t, int64_t>;

Tensor as_edge_list(const std::vector<NodePair>& pairs) {
  Indices ends;
  for (const auto& [source, target] : pairs) ends.insert(ends.end(), {source, target});
  return tensor(ends, {std::ssize(pairs), 2}).t();
}

TEST_P(Negatives, AreUniformOverThePairsThatAreNoEdgeAndNoLink) {
  constexpr int64_t kSize = 7, kDraws = 4000;
  Cases cases;
  for (const bool is_directed : {true, false}) {
    // Node 0 has an edge to every other, and some edges repeat.
    std::vector<NodePair> edges;
    for (int64_t i = 0; i < 14; ++i) {
      edges.emplace_back(i < kSize ? 0 : cases.integer(0, 4), i < kSize ? i : cases.integer(0, 4));
      if (!is_directed) edges.emplace_back(edges.back().second, edges.back().first);
    }
    std::set<NodePair> excluded(edges.begin(), edges.end());
    excluded.insert({5, 6});
    if (!is_directed) excluded.insert({6, 5});
    for (int64_t node = 0; node < kSize; ++node) excluded.insert({node, node});

    LinkNeighborLoader loader({.edge_index = EdgeIndex(as_edge_list(edges).to(device()), kSize)},
                              {.num_neighbors = {1},
                               .edge_label_index = as_edge_list({{5, 6}}),
                               .neg_sampling_ratio = kDraws,
                               .seed = 1});
    const SampledBatch batch = *loader.begin();
    const Indices sources = batch.n_id[batch.edge_label_index[0]].to_vector<int64_t>();
    const Indices targets = batch.n_id[batch.edge_label_index[1]].to_vector<int64_t>();
    std::map<NodePair, double> counts;
    for (int64_t i = 1; i <= kDraws; ++i) ++counts[{sources[i], targets[i]}];
    ASSERT_EQ(counts.size(), kSize * kSize - excluded.size());
    const double mean = kDraws / static_cast<double>(counts.size());
    for (const auto& [pair, count] : counts) {
      EXPECT_FALSE(excluded.contains(pair));
      EXPECT_NEAR(count, mean, 4.5 * std::sqrt(mean));
    }
  }
}

TEST_P(Negatives, AreRefusedInACompleteGraph) {
  const Data complete{.edge_index = EdgeIndex(tensor({{0, 1}, {1, 0}}).to(device()), 2)};
  EXPECT_REFUSED(LinkNeighborLoader(complete, {.num_neighbors = {1}, .neg_sampling_ratio = 1}),
                 "no negative pair");
}

}  // namespace
}  // namespace gnn::test
