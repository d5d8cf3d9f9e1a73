#include <gnn/datasets/cluster.h>

#include <set>

#include "data/internal/fields.h"
#include "datasets/src/partition/part_files.h"
#include "io/internal/hdf5/file.h"
#include "tests/datasets/local_graph.h"
#include "tests/support/devices.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Clusters);

class Partition : public ::testing::Test {
 protected:
  void SetUp() override { GNN_SKIP_WITHOUT_METIS(); }

  /// With no masks, so that a split is drawn.
  std::string save_arrays(const Data& graph, bool in_pairs) const {
    const Tensor ends = graph.edge_index.to_tensor();
    write_npy(scratch / "arrays/edge_index.npy", in_pairs ? ends.t() : ends);
    write_npy(scratch / "arrays/x.npy", graph.x);
    write_npy(scratch / "arrays/y.npy", graph.y);
    write_npy(scratch / "arrays/edge_attr.npy", graph.edge_attr);
    write_npy(scratch / "arrays/edge_weight.npy", graph.edge_weight);
    write_npy(scratch / "arrays/node.Age.npy", arange(graph.num_nodes()));
    return scratch / "arrays";
  }

  Scratch scratch;
};

void expect_same_graph(const Data& actual, const Data& expected) {
  EXPECT_TRUE(has_same_bits(actual.edge_index.to_tensor(), expected.edge_index.to_tensor()));
  EXPECT_EQ(actual.x.is_sparse(), expected.x.is_sparse());
  EXPECT_TRUE(has_same_bits(actual.x.to_dense(), expected.x.to_dense()));
  ASSERT_EQ(detail::fields_of(actual).size(), detail::fields_of(expected).size());
  for (const detail::Field& field : detail::fields_of(expected))
    EXPECT_TRUE(has_same_bits(field.of(actual), field.of(expected))) << field.key();
}

/// Parts drawn at random would cut three quarters of the edges.
void expect_four_good_parts(const PartitionSummary& summary) {
  const PartitionSummary::Part all = summary.total();
  ASSERT_EQ(summary.parts.size(), 4);
  EXPECT_LT(all.cut_edges, all.edges / 10);
  for (const PartitionSummary::Part& part : summary.parts) {
    EXPECT_LT(part.nodes, 0.27 * all.nodes);
    EXPECT_LT(part.edges, 0.27 * all.edges);
    EXPECT_LT(part.train_nodes, 0.27 * all.train_nodes);
  }
}

TEST_F(Partition, BalancesThreeCountsAndReportsTheCutAndTheHalos) {
  const Data graph = local_graph(2000, 8000);
  const PartitionSummary summary = write_parts(scratch / "parts", {{graph}}, {.num_parts = 4});
  expect_four_good_parts(summary);
  const auto part_of = partition_nodes(graph, {.num_parts = 4}).to_vector<int64_t>();
  const auto ends = graph.edge_index.to_tensor().t().to_vector<int64_t>();
  std::vector<std::multiset<int64_t>> outside(4);
  for (size_t i = 0; i < ends.size(); i += 2) {
    if (part_of[ends[i]] != part_of[ends[i + 1]]) outside[part_of[ends[i + 1]]].insert(ends[i]);
  }
  for (int part = 0; part < 4; ++part) {
    EXPECT_EQ(summary.parts[part].nodes, std::ranges::count(part_of, part));
    EXPECT_EQ(summary.parts[part].cut_edges, outside[part].size());
    EXPECT_EQ(summary.parts[part].halo,
              std::set(outside[part].begin(), outside[part].end()).size());
  }
}

TEST_F(Partition, LeavesNoPartEmptyInAnyGraph) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 60; ++round) {
    const int64_t nodes = 1 + random() % 40, edges = round % 5 == 0 ? 0 : random() % 90;
    const int64_t parts = 1 + random() % nodes;
    std::vector<int64_t> ends(2 * edges);
    for (int64_t i = 0; i < 2 * edges; ++i)
      ends[i] = round % 3 == 0 && i >= edges ? 0 : random() % nodes;
    const Data graph{.edge_index = EdgeIndex(tensor(ends, {2, edges}), nodes)};
    ::testing::internal::CaptureStdout();
    const auto part_of = partition_nodes(graph, {.num_parts = parts}).to_vector<int64_t>();
    EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
    EXPECT_EQ(std::set(part_of.begin(), part_of.end()).size(), parts);
    EXPECT_EQ(std::ranges::max(part_of), parts - 1);
  }
  EXPECT_REFUSED(partition_nodes(local_graph(5, 5), {.num_parts = 6}), "1 to 5 parts, not 6");
}

TEST_F(Partition, AFolderJoinsIntoTheGraphThatWasCut) {
  Data graph = local_graph(60, 200);
  graph.x = SparseMatrix::from_dense(Tensor(graph.x) * (Tensor(graph.x) > 3));
  graph.edge("time") = arange(200);
  graph.graph("energy") = tensor({2.0});
  write_parts(scratch / "sparse", {{graph}}, {.num_parts = 3});
  expect_same_graph(read_dataset(scratch / "sparse").data, graph);

  const auto node = [](int i) { return fmt::format("n{},{},c{},k{}", i, i * 0.5, i % 3, i % 2); };
  const ReadOptions options{.nodes =
                                scratch.write("n.csv", table_text("id,size,town,label", 30, node))};
  const GraphDataset tables = read_dataset(scratch.write("e.csv", loops(30)), options);
  write_parts(scratch / "tables", tables, {.num_parts = 4});
  const GraphDataset joined = read_dataset(scratch / "tables");
  expect_same_graph(joined.data, tables.data);
  EXPECT_EQ(joined.node_ids, tables.node_ids);
  EXPECT_EQ(joined.class_names, tables.class_names);
  EXPECT_EQ(joined.node_columns.at(1).numbers, tables.node_columns.at(1).numbers);
  EXPECT_EQ(joined.node_columns.at(2).codes, tables.node_columns.at(2).codes);
}

TEST_F(Partition, StreamsTheSameGraphAndSplitThroughASmallBuffer) {
  for (const bool in_pairs : {false, true}) {
    const std::string arrays = save_arrays(local_graph(2000, 8000), in_pairs);
    const std::string folder = scratch / (in_pairs ? "a" : "b");
    expect_four_good_parts(
        stream_parts(folder, arrays, {.num_parts = 4}, {.split = 2}, {.buffer_bytes = 250'000}));
    expect_same_graph(read_dataset(folder, {.split = 2}).data,
                      read_dataset(arrays, {.split = 2}).data);
    EXPECT_REFUSED(read_dataset(folder), "with --split 2");
  }
}

TEST_F(Partition, RefusesBadArraysAndLeavesNothingBehind) {
  const std::pair<Tensor, const char*> faults[] = {{zeros({19, 4}), "numbered from 0 to 18"},
                                                   {full({20, 4}, NAN), "has NaN"},
                                                   {zeros({20, 2, 2}), "has the shape"}};
  for (const auto& fault : faults) {
    const std::string arrays = save_arrays(local_graph(20, 200), false);
    write_npy(arrays + "/x.npy", fault.first);
    for (const char* name : {"/y.npy", "/node.Age.npy"}) std::filesystem::remove(arrays + name);
    EXPECT_REFUSED(stream_parts(scratch / "parts", arrays, {}), fault.second);
    EXPECT_FALSE(std::filesystem::exists(scratch / "parts"));
  }
  EXPECT_REFUSED(stream_parts(scratch / "parts", scratch.write("e.csv", loops(3)), {}), ".npz");
  EXPECT_REFUSED(write_parts(scratch / "arrays", {{local_graph(9, 9)}}, {}), "is not replaced");
}

TEST_F(Partition, KeepsASecondRunOutOfAFolderThatHasNoPartYet) {
  const detail::PartsWriter first(scratch / "parts");
  EXPECT_REFUSED(write_parts(scratch / "parts", {{local_graph(9, 9)}}, {}), "is not replaced");
}

TEST_F(Partition, RefusesMissingDamagedAndForeignPartsByName) {
  namespace fs = std::filesystem;
  for (const char* name : {"a", "b"}) write_parts(scratch / name, {{local_graph(30, 90)}}, {3});
  const std::string file = scratch / "a/part-1.h5", bytes = bytes_of(file);
  const auto read = [&] { read_dataset(scratch / "a"); };
  EXPECT_REFUSED(read_dataset(scratch / "a", {.undirected = true}), "without --undirected");
  EXPECT_REFUSED(read_dataset(scratch / "a", {.task = Task::Regression}), "--task classification");
  for (const auto& each : {std::pair(bytes_of(scratch / "b/part-1.h5"), "another run"),
                           {bytes_of(scratch / "a/part-2.h5"), "holds part 2"},
                           {bytes.substr(0, bytes.size() / 2), "is damaged"}}) {
    scratch.write("a/part-1.h5", each.first);
    EXPECT_REFUSED(read(), file, each.second);
  }
  fs::remove(file);
  EXPECT_REFUSED(read(), file, "is missing");
  detail::write_hdf5(scratch / "a/parts.h5", {{"gnn_parts_version", kPartsVersion + 1}}, {});
  EXPECT_REFUSED(read(), "parts.h5", "use a newer one");
  fs::remove(scratch / "a/parts.h5");
  EXPECT_REFUSED(read(), "parts.h5", "no finished folder");
}

// HDF5 leaks a little when it meets a damaged header, so this stays out of the sanitized run.
using SlowPartition = Partition;
TEST_F(SlowPartition, RefusesAPartWithAFlippedBit) {
  write_parts(scratch / "a", {{local_graph(30, 90)}}, {3});
  const std::string file = scratch / "a/part-1.h5";
  std::string flipped = bytes_of(file);
  flipped[flipped.size() / 2] ^= 1;
  scratch.write("a/part-1.h5", flipped);
  EXPECT_REFUSED(read_dataset(scratch / "a"), file, "is damaged");
}

TEST_P(Clusters, GiveEachNodeOnceWithAllEdgesAmongABatch) {
  GNN_SKIP_WITHOUT_METIS();
  const Data graph = local_graph(70, 300);
  const ClusterData clusters(graph.to(device()), {.num_parts = 7});
  const auto ends = graph.edge_index.to_tensor().t().to_vector<int64_t>();
  std::multiset<int64_t> seen;
  for (const ClusterBatch& batch : ClusterLoader(clusters, {.batch_size = 3, .shuffle = true})) {
    const auto nodes = batch.n_id.to_vector<int64_t>();
    seen.insert(nodes.begin(), nodes.end());
    int64_t among = 0;
    for (size_t i = 0; i < ends.size(); i += 2)
      among += std::ranges::count(nodes, ends[i]) * std::ranges::count(nodes, ends[i + 1]);
    EXPECT_EQ(batch.num_edges(), among);
    const Data whole = graph.to(device());
    EXPECT_TRUE(has_same_bits(batch.n_id[batch.edge_index.source()],
                              whole.edge_index.source()[batch.e_id]));
    EXPECT_TRUE(has_same_bits(batch.n_id[batch.edge_index.target()],
                              whole.edge_index.target()[batch.e_id]));
    EXPECT_TRUE(has_same_bits(batch.x, whole.x[batch.n_id]));
    EXPECT_TRUE(has_same_bits(batch.y, whole.y[batch.n_id]));
    EXPECT_TRUE(has_same_bits(batch.edge_attr, whole.edge_attr[batch.e_id]));
  }
  EXPECT_EQ(seen.size(), 70);
  EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), 70);
  EXPECT_REFUSED(clusters[tensor({1, 1})], "named twice");
  EXPECT_REFUSED(clusters[7], "ClusterData");
}

}  // namespace
}  // namespace gnn::test
