#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/self_loops.h>
#include <gnn/sparse/subgraph.h>
#include <gnn/sparse/undirected.h>

#include <numbers>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(GraphHelpers);

EdgeIndex graph_on(Device device, const Indices& sources, const Indices& targets, int64_t nodes) {
  return EdgeIndex(SparsePattern(tensor(targets), tensor(sources), nodes, nodes)).to(device);
}

TEST_P(GraphHelpers, CountDegreesAndAddAndRemoveLoops) {
  const EdgeIndex edges = graph_on(device(), {0, 1, 0}, {1, 1, 2}, 4);
  EXPECT_TRUE(has_same_bits(degree(edges.target(), 4, dtype()), floats({0, 2, 1, 0})));
  EXPECT_TRUE(has_values(degree(edges.source()), {2, 1}));
  const auto [more, filled] = add_self_loops(edges, floats({5, 6, 7}), 2);
  EXPECT_TRUE(has_values(more.target(), {1, 1, 2, 0, 1, 2, 3}));
  EXPECT_TRUE(has_values(filled, {5, 6, 7, 2, 2, 2, 2}));
  const auto [fewer, kept] = remove_self_loops(edges, floats({5, 6, 7}));
  EXPECT_TRUE(has_values(fewer.to_tensor(), {0, 0, 1, 2}));
  EXPECT_TRUE(has_values(kept, {5, 7}));
  EXPECT_TRUE(contains_self_loops(edges) && !contains_self_loops(fewer));
  EXPECT_REFUSED(add_self_loops(edges, floats({1})), "add_self_loops", "3 edges", "[1]");
}

TEST_P(GraphHelpers, CoalesceAndSymmetrise) {
  const EdgeIndex edges = graph_on(device(), {1, 0, 1, 2}, {0, 1, 0, 1}, 3);
  const Tensor weights = floats({1, 2, 4, 8});
  const auto [merged, largest] = coalesce(edges, weights, Reduce::Max);
  EXPECT_TRUE(has_values(merged.to_tensor(), {0, 1, 2, 1, 0, 1}));
  EXPECT_TRUE(has_values(largest, {2, 4, 8}));
  const auto [both, summed] = to_undirected(edges, weights);
  EXPECT_TRUE(has_values(both.to_tensor(), {0, 1, 1, 2, 1, 0, 2, 1}));
  EXPECT_TRUE(has_values(summed, {7, 7, 8, 8}));
  EXPECT_TRUE(is_undirected(both) && !is_undirected(merged));
  EXPECT_TRUE(is_undirected(graph_on(device(), {}, {}, 2)));
}

TEST_P(GraphHelpers, CutSubgraphs) {
  const EdgeIndex edges = graph_on(device(), {0, 1, 2, 3, 4, 5, 1}, {2, 2, 4, 4, 6, 6, 0}, 7);
  const Subgraph cut = subgraph(indices({4, 2, 3}), edges, floats({0, 1, 2, 3, 4, 5, 6}), {true});
  EXPECT_TRUE(has_values(cut.edge_index.to_tensor(), {1, 2, 0, 0}));
  EXPECT_TRUE(has_values(cut.edge_attr, {2, 3}));
  EXPECT_EQ(cut.edge_index.num_nodes(), 3);
  const Tensor mask = tensor({true, true, false, false, false, false, false}).to(device());
  EXPECT_TRUE(has_values(subgraph(mask, edges).edge_index.to_tensor(), {1, 0}));
  EXPECT_REFUSED(subgraph(indices({1, 1}), edges, {}, {true}), "repeats");
  EXPECT_REFUSED(subgraph(indices({7}), edges), "subgraph", "index 7");

  const KHopSubgraph near = k_hop_subgraph(indices({6}), 2, edges, {.relabel_nodes = true});
  EXPECT_TRUE(has_values(near.subset, {2, 3, 4, 5, 6}));
  EXPECT_TRUE(has_values(near.edge_index.to_tensor(), {0, 1, 2, 3, 2, 2, 4, 4}));
  EXPECT_TRUE(has_values(near.mapping, {4}));
  EXPECT_TRUE(has_values(k_hop_subgraph(indices({2}), 1, edges).edge_mask, {1, 1, 0, 0, 0, 0, 1}));
  EXPECT_TRUE(has_values(k_hop_subgraph(indices({2}), 1, edges, {.directed = true}).edge_mask,
                         {1, 1, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(has_values(
      k_hop_subgraph(indices({3}), 1 << 30, edges, {.flow = Flow::TargetToSource}).subset,
      {3, 4, 6}));
}

TEST_P(GraphHelpers, BuildLaplaciansWithGradients) {
  Cases cases;
  const Entries graph(6, 6, 14, cases);
  const EdgeIndex edges(graph.pattern(device()).t());
  for (const LaplacianNorm norm : {LaplacianNorm::None, LaplacianNorm::Sym, LaplacianNorm::Rw}) {
    const auto op = [&](const Tensors& in) {
      const auto [entries, weights] = get_laplacian(edges, in[0], norm);
      return SparseMatrix(entries.adjacency().t(), weights).to_dense();
    };
    const auto reference = [&](const Arrays& in) {
      Array out = graph.dense(in[0]);
      List sums(6);
      for (int i = 0; i < 36; ++i) sums[i / 6] += i / 6 == i % 6 ? 0 : out[i];
      for (int i = 0; i < 36; ++i) {
        double scale = norm == LaplacianNorm::None ? 1 : sums[i / 6];
        if (norm == LaplacianNorm::Sym) scale = std::sqrt(scale * sums[i % 6]);
        out[i] = scale > 0 ? -out[i] / scale : 0;
        if (i / 6 == i % 6) out[i] = norm == LaplacianNorm::None ? sums[i / 6] : 1;
      }
      return out;
    };
    EXPECT_TRUE(agrees(op, reference, {random({14}, cases, 0.5, 2)}));
  }
}

TEST_P(GraphHelpers, EncodeAPathByItsCosines) {
  const EdgeIndex path = graph_on(device(), {0, 1, 2, 3}, {1, 2, 3, 4}, 5);
  Array expected({5, 6});
  for (int node = 0; node < 5; ++node) {
    for (int k = 1; k < 5; ++k) {
      const double degree = node % 4 == 0 ? 1 : 2;
      expected(node, k - 1) = std::abs(std::cos(std::numbers::pi * k * node / 4)) *
                              std::sqrt(degree / (k == 4 ? 8 : 4));
    }
  }
  EXPECT_TRUE(is_close(abs(laplacian_eigenvector_pe(to_undirected(path).edge_index, 6)), expected));
  EXPECT_REFUSED(laplacian_eigenvector_pe(path, 2), "to_undirected");
  EXPECT_REFUSED(laplacian_eigenvector_pe(path, 5000), "2048");
}

}  // namespace
}  // namespace gnn::test
