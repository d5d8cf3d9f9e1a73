#include <gnn/gnn.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Nearest);
GNN_SUITE_ON_ALL_DEVICES(EdgeDropout);

// The sources and then the targets, found by sorting all of each point's distances.
List nearest_edges(const Array& pos, const Indices& batch, size_t most, double radius, bool loop) {
  List sources, targets;
  for (int64_t i = 0; i < pos.rows(); ++i) {
    std::set<std::pair<double, int64_t>> others;
    for (int64_t j = 0; j < pos.rows(); ++j) {
      double distance = 0;
      for (int64_t d = 0; d < pos.width(); ++d) distance += std::pow(pos(i, d) - pos(j, d), 2);
      if (batch[i] == batch[j] && (loop || i != j) && distance < radius * radius) {
        others.emplace(distance, j);
      }
      if (others.size() > most) others.erase(std::prev(others.end()));
    }
    for (const auto& other : others) sources.push_back(static_cast<double>(other.second));
    targets.resize(sources.size(), static_cast<double>(i));
  }
  sources.insert(sources.end(), targets.begin(), targets.end());
  return sources;
}

TEST_P(Nearest, AgreesWithSortingOnGridsFullOfTies) {
  Cases cases;
  for (int trial = 0; trial < 12; ++trial) {
    Array pos(
        {cases.integer(trial == 0 ? 0 : 1, trial < 8 ? trial * 4 : 300), cases.integer(1, 3)});
    for (double& value : pos.values) value = static_cast<double>(cases.integer(-3, 3));
    Indices batch = cases.indices(pos.rows(), 3);
    std::ranges::sort(batch);
    const int64_t most = cases.integer(0, 9);
    const bool loop = trial % 2 == 1;
    EXPECT_TRUE(has_values(knn_graph(make(pos), most, {indices(batch), loop}).to_tensor(),
                           nearest_edges(pos, batch, most, INFINITY, loop)));
    EXPECT_TRUE(has_values(radius_graph(make(pos), 2, {indices(batch), loop, most}).to_tensor(),
                           nearest_edges(pos, batch, most, 2, loop)));
    EXPECT_TRUE(has_values(radius_graph(make(pos), 2, {indices(batch), loop}).to_tensor(),
                           nearest_edges(pos, batch, SIZE_MAX, 2, loop)));
  }
}

TEST_P(Nearest, KeepsAllWithinTheRadius) {
  Cases cases;
  EXPECT_EQ(radius_graph(random({100, 3}, cases), 10).num_edges(), 9900);
}

TEST_P(Nearest, OrdersDistancesWhoseSquaresNoFloatHolds) {
  for (const double unit : {3e19, 1e38, 1e-30}) {
    const Tensor line = tensor({0.0, unit, 3 * unit}).to(device());
    EXPECT_TRUE(has_values(knn_graph(line, 1).source(), {1, 0, 1}));
    EXPECT_TRUE(has_values(radius_graph(line, 2.5 * unit).source(), {1, 0, 2, 1}));
  }
}

TEST_P(Nearest, TurnsWithTheFlowAndNamesBadInput) {
  const Tensor line = floats({0, 1, 3});
  EXPECT_TRUE(has_values(knn_graph(line, 1, {.flow = Flow::TargetToSource}).to_tensor(),
                         {0, 1, 2, 1, 0, 1}));
  EXPECT_EQ(knn_graph(line, INT64_MAX).num_edges(), 6);
  EXPECT_REFUSED(knn_graph(line, 1, {.batch = indices({0, 1, 0})}), "ascend", "2");
  EXPECT_REFUSED(knn_graph(floats({0, NAN}), 1), "NaN");
  EXPECT_REFUSED(radius_graph(line, -1), "negative");
}

TEST_P(EdgeDropout, KeepsAShareAndSaysWhich) {
  manual_seed(0);
  Cases cases;
  const EdgeIndex edges(Entries(30, 50, 2000, cases).pattern(device()));
  const KeptEdges kept = dropout_edge(edges, 0.25);
  EXPECT_NEAR(kept.edge_index.num_edges(), 1500, 80);
  EXPECT_EQ(kept.edge_index.num_sources(), 50);
  EXPECT_TRUE(
      has_same_bits(kept.edge_index.to_tensor(), index_select(edges.to_tensor(), 1, kept.edge_id)));
  EXPECT_EQ(dropout_edge(edges, 1).edge_index.num_edges(), 0);
  EXPECT_EQ(dropout_edge(edges, 1, {.training = false}).edge_id.numel(), 2000);
  EXPECT_REFUSED(dropout_edge(edges, 2), "[0, 1]");
}

TEST_P(EdgeDropout, KeepsAnUndirectedGraphSo) {
  manual_seed(0);
  Cases cases;
  const EdgeIndex edges =
      to_undirected(EdgeIndex(Entries(20, 20, 200, cases).pattern(device()))).edge_index;
  const auto [kept, ids] = dropout_edge(edges, 0.5, {.force_undirected = true});
  EXPECT_TRUE(has_same_bits(kept.to_tensor(), index_select(edges.to_tensor(), 1, ids)));
  EXPECT_NEAR(kept.num_edges(), edges.num_edges() / 2.0, edges.num_edges() / 5.0);
  const Tensor dense =
      SparseMatrix(kept.adjacency(), ones({kept.num_edges()}, dtype(), device())).to_dense();
  EXPECT_TRUE(has_same_bits(dense, dense.t()));
  EXPECT_EQ(amax(dense).item(), 1);
  const EdgeIndex few(tensor({{0, 1, 2}, {1, 0, 1}}).to(device()), 3);
  EXPECT_TRUE(has_values(dropout_edge(few, 1e-9, {.force_undirected = true}).edge_id, {0, 1, 2}));
}

}  // namespace
}  // namespace gnn::test
