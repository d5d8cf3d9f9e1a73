#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/self_loops.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(EdgeIndexes);

TEST_P(EdgeIndexes, NameTheBadEdgeAndLeaveTheDeviceUsable) {
  EXPECT_REFUSED(EdgeIndex(tensor({{1, 0}, {0, 2}}).to(device()), 2), "edge 1 is (0, 2)", "[0, 2)");
  EXPECT_REFUSED(EdgeIndex(tensor({{0}, {-1}}).to(device()), 2), "edge 0 is (0, -1)");
  EXPECT_REFUSED(EdgeIndex(floats({0, 1}).reshape({2, 1}), 2), std::string(to_string(dtype())));
  EXPECT_REFUSED(EdgeIndex(indices({0, 1, 0}), 2), "[2, E]");
  EXPECT_REFUSED(EdgeIndex(tensor({{0}, {1}}), int64_t{1} << 31), "2^31 - 1");
  const EdgeIndex edges(tensor({{0}, {2}}).to(device()), 1, 3);
  EXPECT_TRUE(has_values(edges.reversed().to_tensor(), {2, 0}));
  EXPECT_REFUSED(edges.num_nodes(), "bipartite");
}

TEST_P(EdgeIndexes, AreImmutable) {
  Tensor given = tensor({{0, 1}, {1, 0}}).to(device());
  const EdgeIndex edges(given, 2);
  given.fill_(9);
  EXPECT_TRUE(has_values(edges.to_tensor(), {0, 1, 1, 0}));
  EXPECT_REFUSED(edges.source()[0].fill_(9), "read-only");
  EXPECT_REFUSED(Tensor(edges.target()).mutable_data<int64_t>(), "read-only");
}

TEST_P(EdgeIndexes, KeepOneLoopForEachNode) {
  const EdgeIndex edges(tensor({{1, 0, 1}, {1, 2, 1}}).to(device()), 3);
  const auto [looped, weights] = add_remaining_self_loops(edges, floats({5, 6, 7}), 2);
  EXPECT_TRUE(has_values(looped.to_tensor(), {0, 0, 1, 2, 2, 0, 1, 2}));
  EXPECT_TRUE(has_values(weights, {6, 2, 7, 2}));
}

}  // namespace
}  // namespace gnn::test
