// The figures of these public datasets, as PyG, NumPy and SciPy read them.

#include <gnn/datasets/summary.h>

#include "tests/support/files.h"

namespace gnn::test {
namespace {

using ::testing::ElementsAre;

TEST(PublicData, Mutag) {
  GNN_SKIP_WITHOUT("tu/MUTAG");
  const GraphDataset dataset = read_dataset(public_data("tu/MUTAG"));
  EXPECT_EQ(dataset.data.num_graphs(), 188);
  EXPECT_EQ(dataset.data.x.shape(), (Shape{3371, 7}));
  EXPECT_EQ(dataset.data.edge_attr.shape(), (Shape{7442, 4}));
  EXPECT_THAT(summarize(dataset).class_counts, ElementsAre(63, 125));
}

TEST(PublicData, Esol) {
  GNN_SKIP_WITHOUT("ogb/ogbg_molesol");
  const GraphDataset dataset = read_dataset(public_data("ogb/ogbg_molesol"));
  EXPECT_EQ(dataset.task, Task::Regression);
  EXPECT_EQ(dataset.data.y.shape(), (Shape{1128, 1}));
  EXPECT_EQ(dataset.data.x.shape(), (Shape{14991, 9}));
  EXPECT_EQ(dataset.data.edge_attr.shape(), (Shape{30856, 3}));
  const GraphSummary summary = summarize(dataset);
  EXPECT_EQ((Shape{summary.train_count, summary.val_count, summary.test_count}),
            (Shape{902, 113, 113}));
  EXPECT_TRUE(summary.is_undirected);
  std::vector<int64_t> starts = dataset.data.edge_ptr.to_vector<int64_t>();
  EXPECT_EQ(starts.end() - std::unique(starts.begin(), starts.end()), 1) << "graphs with no edge";
}

TEST(PublicData, CoraAsNpz) {
  GNN_SKIP_WITHOUT("npz/cora.npz");
  const Data data = read_dataset(public_data("npz/cora.npz")).data;
  EXPECT_EQ(data.x.shape(), (Shape{2708, 1433}));
  EXPECT_EQ(data.num_edges(), 5429);
  EXPECT_EQ(data.num_classes(), 7);
  EXPECT_EQ(read_dataset(public_data("npz/cora.npz"), {.undirected = true}).data.num_edges(),
            10556);
}

TEST(PublicData, Minesweeper) {
  GNN_SKIP_WITHOUT("npz/minesweeper.npz");
  const auto read = [](int64_t split) {
    return read_dataset(public_data("npz/minesweeper.npz"), {.split = split}).data;
  };
  EXPECT_EQ(read(0).x.shape(), (Shape{10000, 7}));
  EXPECT_EQ(read(0).num_edges(), 39402);
  EXPECT_NE(read(9).train_mask.to_vector(), read(0).train_mask.to_vector());
  EXPECT_THAT(io_testing::error_of([&] { read(10); }), ::testing::HasSubstr("10 splits"));
}

TEST(PublicData, EmailEuCore) {
  GNN_SKIP_WITHOUT("snap/email-Eu-core.txt");
  const GraphDataset dataset =
      read_dataset(public_data("snap/email-Eu-core.txt"),
                   {.nodes = public_data("snap/email-Eu-core-department-labels.txt")});
  EXPECT_EQ(dataset.data.num_nodes(), 1005);
  EXPECT_EQ(dataset.data.num_edges(), 25571);
  EXPECT_EQ(summarize(dataset).self_loops, 642);
  EXPECT_EQ(dataset.data.num_classes(), 42);
  EXPECT_FALSE(dataset.data.x.defined());
}

TEST(PublicData, Chesapeake) {
  GNN_SKIP_WITHOUT("mtx/chesapeake.mtx");
  const Data data = read_dataset(public_data("mtx/chesapeake.mtx")).data;
  EXPECT_EQ(data.num_nodes(), 39);
  EXPECT_EQ(data.num_edges(), 340);
}

}  // namespace
}  // namespace gnn::test
