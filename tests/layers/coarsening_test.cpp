#include <gnn/data/cluster_pool.h>
#include <gnn/data/dense_loader.h>
#include <gnn/gnn.h>
#include <gnn/layers/conv/dense_conv.h>
#include <gnn/layers/pool/dense_pool.h>
#include <gnn/models/label_propagation.h>
#include <gnn/sparse/clusters.h>
#include <gnn/sparse/to_dense.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/devices.h"

namespace gnn::test::coarsening {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Coarsening);
GNN_SUITE_ON_ALL_DEVICES(CoarseningInFp32);

Data path_graph(int64_t nodes, int64_t label) {
  return {.x = arange(nodes).to(DType::Float32).unsqueeze(1) + 1,
          .edge_index = {stack({arange(nodes - 1), arange(nodes - 1) + 1}), nodes},
          .y = tensor({label})};
}

TEST_P(Coarsening, TopKAgreesWithASortOnUnsortedGraphsWithTies) {
  Cases cases;
  const Indices graph = cases.skewed_indices(60, 6), score = cases.indices(60, 8);
  Indices nodes(60), expected;
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::sort(nodes, {}, [&](int64_t n) { return std::tuple(graph[n], -score[n], n); });
  Indices taken(6);
  for (const int64_t n : nodes) {
    if (10 * taken[graph[n]]++ < 4 * std::ranges::count(graph, graph[n])) expected.push_back(n);
  }
  TopKPooling pool(1, {.ratio = 0.4, .nonlinearity = "identity"});
  pool.weight.assign(ones({1, 1}));
  pool.to(device());
  const EdgeIndex none(zeros({2, 0}, DType::Int64, device()), 60);
  const Tensor x = indices(score).to(dtype()).unsqueeze(1);
  EXPECT_EQ(pool(x, none, {}, indices(graph)).perm.to_vector<int64_t>(), expected);
}

TEST_P(Coarsening, GraclusPairsEachFreeNodeInTurnWithItsHeaviestFreeNeighbor) {
  Cases cases;
  for (const int64_t count : {0, 40, 150}) {
    const Indices from = cases.indices(count, 30), to = cases.skewed_indices(count, 30);
    const Array weight = cases.distinct({count});
    manual_seed(count);
    Indices expected(30);
    std::iota(expected.begin(), expected.end(), 0);
    std::vector<bool> is_taken(30);
    for (const int64_t node : argsort(randperm(30)).to_vector<int64_t>()) {
      int64_t best = -1;
      for (int64_t e = 0; e < count && !is_taken[node]; ++e) {
        if (from[e] == node && to[e] != node && !is_taken[to[e]] &&
            (best < 0 || weight[e] > weight[best]))
          best = e;
      }
      if (best < 0) continue;
      is_taken[node] = is_taken[to[best]] = true;
      expected[std::max(node, to[best])] = std::min(node, to[best]);
    }
    const EdgeIndex edges(stack({indices(from), indices(to)}), 30);
    manual_seed(count);
    EXPECT_EQ(graclus(edges, make(weight)).to_vector<int64_t>(), expected);

    // With no weights: pairs, and no edge between two nodes that were left alone.
    const Tensor cluster = graclus(edges);
    const Indices size = bincount(cluster)[cluster].to_vector<int64_t>();
    EXPECT_LE(std::ranges::max(size), 2);
    for (int64_t e = 0; e < count; ++e)
      EXPECT_TRUE(from[e] == to[e] || size[from[e]] + size[to[e]] > 2);
  }
}

// GraphUNet's product, with several tasks, and both rows that are nearly empty and nearly full.
TEST_P(CoarseningInFp32, ASparseProductAgreesWithADenseOneOnSeveralThreads) {
  const Threads threads(3);
  Cases cases;
  const auto matrix = [&](const Indices& rows) {
    const Tensor columns = indices(cases.indices(300, 140));
    return SparseMatrix::from_coo(indices(rows), columns, random({300}, cases), 140, 140);
  };
  const SparseMatrix a = matrix(cases.skewed_indices(300, 140));
  const SparseMatrix b = matrix(cases.indices(300, 140));
  const SparseMatrix both = matmul(a, b);
  EXPECT_TRUE(is_close(both.to_dense(), product(Array(a.to_dense()), Array(b.to_dense()))));
  EXPECT_TRUE(both.coalesce().pattern().is_same(both.pattern()));
}

TEST_P(Coarsening, VoxelGridNumbersCellsByAxisAndThenByGraph) {
  const Tensor pos = floats({0, 0, 11, 9, 2, 8, 2, 2, 8, 3}).reshape({5, 2});
  const Tensor batch = indices({0, 0, 0, 1, 1});
  EXPECT_TRUE(has_values(voxel_grid(pos, 5), {0, 5, 3, 0, 1}));
  EXPECT_TRUE(has_values(voxel_grid(pos, 5, batch), {0, 5, 3, 6, 7}));
  EXPECT_TRUE(
      has_values(voxel_grid(pos, 5, batch, {.start = -1, .end = {18, 14}}), {0, 10, 4, 16, 17}));
  EXPECT_TRUE(has_values(voxel_grid(pos, {20, 4}), {0, 2, 2, 0, 0}));
  EXPECT_REFUSED(voxel_grid(pos, 5, {}, {.end = 9}), "point 1", "outside");
  EXPECT_REFUSED(voxel_grid(pos, 0), "positive");
  EXPECT_REFUSED(voxel_grid(pos, 1e-12), "2^62");
  EXPECT_REFUSED(voxel_grid(pos / 0, 1), "not finite");
  EXPECT_REFUSED(max_pool_x(voxel_grid(pos, 5, batch), pos, batch, {.size = 7}), "size must be");
}

TEST_P(CoarseningInFp32, APooledBatchIsABatchWhoseGraphsShareNoCluster) {
  Batch graphs = Batch::from_data_list({path_graph(4, 0), path_graph(3, 1)}).to(device());
  graphs.graph("id") = indices({7, 8});
  const Batch coarse = max_pool(indices({5, 5, 2, 2, 5, 2, 2}), graphs);
  EXPECT_TRUE(has_values(coarse.x, {4, 2, 3, 1}));
  EXPECT_TRUE(has_values(coarse.edge_ptr, {0, 1, 2}));
  const Data second = coarse.get_example(1);
  EXPECT_TRUE(has_values(second.edge_index.to_tensor(), {1, 0}));
  EXPECT_TRUE(has_values(second.graph("id"), {8}));
  EXPECT_TRUE(has_values(avg_pool(indices({0, 0}), second).x, {2}));
  EXPECT_REFUSED(max_pool(indices({0}), graphs), "max_pool", "7 nodes");
}

TEST_P(Coarsening, PaddingTakesAnUnsortedBatchAndAnyType) {
  const Tensor batch = indices({2, 0, 2, 0, 2});
  const auto [x, mask] = to_dense_batch(floats({1, 2, 3, 4, 5}), batch, {.fill_value = -INFINITY});
  const double none = -INFINITY;
  EXPECT_TRUE(has_values(x, {2, 4, none, none, none, none, 1, 3, 5}));
  EXPECT_TRUE(has_values(from_dense_batch(x, mask), {2, 4, 1, 3, 5}));
  EXPECT_TRUE(has_values(to_dense_batch(batch > 0, batch).x, {0, 0, 0, 0, 0, 0, 1, 1, 1}));
  const EdgeIndex edges(indices({3, 3, 0, 1, 1, 2}).reshape({2, 3}), 5);
  EXPECT_TRUE(has_values(to_dense_adj(edges, batch, {}, {.max_num_nodes = 2}),
                         {0, 0, 2, 0, 0, 0, 0, 0, 0, 1, 0, 0}));
  EXPECT_REFUSED(to_dense_adj(edges, indices({0, 0, 1, 0, 1})), "edge 2", "two graphs");
  EXPECT_REFUSED(to_dense_adj(edges, {}, {}, {.max_num_nodes = 1 << 16}), "limit");
  EXPECT_REFUSED(DenseSAGEConv(3, 1).forward(x, x.unsqueeze(0).unsqueeze(0)),
                 "adjacency [1, 3, 3]");
  EXPECT_REFUSED(dense_diff_pool(x, x, x.slice(0, 0, 2)), "dense_diff_pool", "s [1, 3, K]");
}

TEST_P(CoarseningInFp32, DenseDataLoaderStacksWhatToDensePadded) {
  const std::vector<Data> graphs = {path_graph(3, 7), path_graph(1, 8), path_graph(2, 9)};
  DenseDataLoader loader(graphs, {.batch_size = 2, .device = device(), .transform = ToDense(3)});
  EXPECT_EQ(loader.size(), 2);
  const DenseBatch first = *loader.begin();
  EXPECT_EQ(first.x.shape(), (Shape{2, 3, 1}));
  EXPECT_EQ(first.adj.device(), device());
  EXPECT_TRUE(has_values(first.x, {1, 2, 3, 1, 0, 0}));
  EXPECT_TRUE(has_values(first.adj, {0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_TRUE(has_values(first.mask, {1, 1, 1, 1, 0, 0}));
  EXPECT_TRUE(has_values(first.y, {7, 8}));

  Data labelled = graphs[2];
  labelled.y = labelled.node("charge") = tensor({4, 5});
  labelled.edge_weight = tensor({0.5});
  const DenseBatch one = DenseBatch::from_batch({ToDense(3)(labelled.to(device()))});
  EXPECT_EQ(one.y.shape(), (Shape{1, 3}));
  EXPECT_TRUE(has_values(one.others.at("node.charge"), {4, 5, 0}));
  EXPECT_TRUE(has_values(one.adj[0][0], {0, 0.5, 0}));
  labelled.edge_attr = labelled.edge_weight;
  EXPECT_REFUSED(ToDense(3)(labelled), "ToDense", "remove edge_attr");
  EXPECT_REFUSED(ToDense(2)(graphs[0]), "3 nodes");
  EXPECT_REFUSED(DenseDataLoader(graphs).begin(), "ToDense");
}

TEST_P(CoarseningInFp32, LabelPropagationTakesClassesWithSomeUnknown) {
  const EdgeIndex edges = to_undirected(path_graph(3, 0).edge_index.to(device())).edge_index;
  const double spread = 0.5 / std::sqrt(2);
  const Array expected({3, 2}, {0, 0.5, spread, spread, 0.5, 0});
  const LabelPropagation model(1, 0.5);
  EXPECT_TRUE(is_close(model(indices({1, -1, 0}), edges), expected));
  EXPECT_TRUE(is_close(model(indices({1, 1, 0}), edges, indices({2, 0})), expected));
  EXPECT_REFUSED(
      CorrectAndSmooth(1, 1, 1, 1).smooth(make(expected), indices({1, 1, 0}), indices({0}), edges),
      "y_true");
}

}  // namespace
}  // namespace gnn::test::coarsening
