#include <gnn/data/data_loader.h>
#include <gnn/data/transforms.h>
#include <gnn/layers/global_pool.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Batches);

/// Graph i has the label i, and up to four nodes.
std::vector<Data> random_graphs(int64_t count, const Target& target) {
  std::mt19937 random(3);
  Cases cases(3);
  std::vector<Data> graphs;
  for (int64_t i = 0; i < count; ++i) {
    const auto nodes = static_cast<int64_t>(random() % 5);
    const auto edges = nodes == 0 ? 0 : static_cast<int64_t>(random() % 6);
    Indices ends(2 * edges);
    for (int64_t& end : ends) end = static_cast<int64_t>(random() % nodes);
    const Data graph{.x = cases.array({nodes, 2}).to_tensor(target.dtype, {}),
                     .edge_index = EdgeIndex(tensor(ends, {2, edges}), nodes),
                     .edge_attr = cases.array({edges, 3}).to_tensor(target.dtype, {}),
                     .y = tensor({i})};
    graphs.push_back(graph.to(target.device));
  }
  return graphs;
}

void expect_same(const Data& a, const Data& b) {
  EXPECT_TRUE(has_same_bits(a.x.to_dense(), b.x.to_dense()));
  EXPECT_TRUE(has_same_bits(a.edge_index.to_tensor(), b.edge_index.to_tensor()));
  EXPECT_TRUE(has_same_bits(a.edge_attr, b.edge_attr));
  EXPECT_TRUE(has_same_bits(a.y, b.y));
}

TEST_P(Batches, ShiftEachGraphsNodes) {
  const Data none{.x = ones({0, 1}, dtype()), .y = tensor({5}).reshape({})};
  const Data pair{
      .x = ones({2, 1}, dtype()), .edge_index = EdgeIndex(tensor({{1}, {0}}), 2), .y = tensor({6})};
  const Batch batch = Batch::from_data_list({none, pair, pair, none}).to(device());
  EXPECT_TRUE(has_values(batch.edge_index.to_tensor(), {1, 3, 0, 2}));
  EXPECT_TRUE(has_values(batch.batch, {1, 1, 2, 2}));
  EXPECT_TRUE(has_values(batch.y, {5, 6, 6, 5}));
  EXPECT_TRUE(has_values(global_add_pool(batch.x, batch.batch, batch.num_graphs()), {0, 2, 2, 0}));

  EXPECT_REFUSED(Batch::from_data_list({pair, {.x = pair.x}}), "y is", "graph 1");
  EXPECT_REFUSED(Batch::from_data_list({pair, {.x = ones({2, 2}, dtype()), .y = pair.y}}), "x is");
  EXPECT_REFUSED(Batch::from_data_list({{.x = none.x, .edge_index = pair.edge_index}}), "0 rows");
  EXPECT_REFUSED(batch[tensor({4})], "[0, 4)");
  EXPECT_REFUSED(batch[tensor({1.0})], "float32");
}

TEST_P(Batches, KeepLargeIdsWhenCast) {
  const Data large{.edge_index = EdgeIndex(tensor({{2049}, {65505}}), 70000), .y = tensor({2049})};
  const Batch batch = Batch::from_data_list({large, large}).to(device()).to(dtype());
  EXPECT_TRUE(
      has_same_bits(batch.edge_index.to_tensor(), tensor({{2049, 72049}, {65505, 135505}})));
  EXPECT_TRUE(has_same_bits(batch.y, tensor({2049, 2049})));
}

TEST_P(Batches, GiveBackTheirGraphs) {
  std::vector<Data> graphs = random_graphs(8, GetParam());
  for (const bool is_sparse : {false, true}) {
    for (Data& graph : graphs) graph = is_sparse ? to_sparse_features(graph) : graph;
    const Batch all = Batch::from_data_list(graphs);
    const std::vector<Data> parts = all.to_data_list();
    for (size_t i = 0; i < graphs.size(); ++i) expect_same(parts.at(i), graphs[i]);
    expect_same(all[tensor({5, 2, 5})], Batch::from_data_list({graphs[5], graphs[2], graphs[5]}));
    EXPECT_EQ(all[zeros({8}, DType::Bool)].num_graphs(), 0);
  }
}

TEST_P(Batches, ComeOnceAnEpochInASeededOrder) {
  const std::vector<Data> graphs = random_graphs(10, GetParam());
  const auto epoch = [](DataLoader& loader) {
    Indices order;
    for (const Batch& batch : loader) {
      for (const int64_t label : batch.y.to_vector<int64_t>()) order.push_back(label);
    }
    return order;
  };
  const Indices all = arange(10).to_vector<int64_t>();
  DataLoader plain(graphs, {.batch_size = 4}), even(graphs, {.batch_size = 4, .drop_last = true});
  EXPECT_EQ(epoch(plain), all);
  EXPECT_EQ(plain.size(), 3);
  EXPECT_EQ(epoch(even).size(), 8);

  DataLoader own(graphs, {.batch_size = 3, .shuffle = true, .seed = 7});
  DataLoader ahead(graphs, {.batch_size = 3, .shuffle = true, .seed = 7, .num_workers = 2});
  const Indices first = epoch(own), second = epoch(own);
  EXPECT_TRUE(std::ranges::is_permutation(first, all));
  EXPECT_NE(first, second);
  EXPECT_EQ(epoch(ahead), first);
  own.set_epoch(1);
  EXPECT_EQ(epoch(own), second);

  DataLoader global(graphs, {.batch_size = 5, .shuffle = true});
  manual_seed(1);
  const Indices seeded = epoch(global);
  EXPECT_NE(epoch(global), seeded);
  manual_seed(1);
  EXPECT_EQ(epoch(global), seeded);
  EXPECT_REFUSED(DataLoader(graphs, {.batch_size = 0}), "batch_size");
}

}  // namespace
}  // namespace gnn::test
