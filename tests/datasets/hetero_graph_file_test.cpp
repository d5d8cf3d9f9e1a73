#include <gnn/datasets/graph_dataset.h>
#include <gnn/datasets/hetero_graph_file.h>

#include "io/internal/hdf5/file.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(TypedGraphFile);

TEST_P(TypedGraphFile, KeepsTypesInOrderWithAllTheirFields) {
  const EdgeType buys{"user", "buys/rents", "an item"}, idle{"ghost", "haunts", "user"};
  HeteroData data;
  data["user"].x = tensor({{0.5, 1.0}, {2.0, -3.0}});
  data["user"].y = tensor({1, -1});
  data["user"].train_mask = tensor({true, false});
  data["user"].time = tensor<double>({1.7e9 + 1, 1.7e9});
  data["an item"].x = SparseMatrix::from_dense(tensor({{0.0, 2.0}, {0.0, 0.0}, {4.0, 0.0}}));
  data["an item"].node("Stock") = tensor(std::vector<int32_t>{7, 8, 9});
  data["shop"].set_num_nodes(5);
  data[buys].edge_index = EdgeIndex(tensor({{1, 0, 1}, {2, 0, 0}}), 2, 3);
  data[buys].edge_weight = tensor({1.0, 2.0, 3.0});
  data[buys].edge("time") = tensor({30, 10, 20});
  data[buys].edge_label_index = tensor({{0}, {1}});
  data[buys].edge_label = tensor({1.0});
  data[idle].edge_index = EdgeIndex(empty({2, 0}, DType::Int64), 0, 2);
  data.graph("year") = tensor({2024});
  const Scratch scratch;
  write_graph_file(scratch / "g.h5", data.to(dtype()).to(device()));

  ASSERT_TRUE(holds_hetero_graph(scratch / "g.h5"));
  const HeteroData read = read_hetero_graph(scratch / "g.h5");
  EXPECT_EQ(read.node_types(), data.node_types());
  EXPECT_EQ(read.edge_types(), data.edge_types());
  EXPECT_EQ(read.num_nodes_dict(), data.num_nodes_dict());
  EXPECT_EQ(read["user"].x.dtype(), wide());
  EXPECT_TRUE(has_values(read["user"].x, {0.5, 1, 2, -3}));
  EXPECT_TRUE(has_same_bits(read["user"].y, data["user"].y));
  EXPECT_TRUE(has_same_bits(read["user"].train_mask, data["user"].train_mask));
  EXPECT_TRUE(has_same_bits(read["user"].time, data["user"].time));
  EXPECT_TRUE(has_values(read["an item"].x.sparse().to_dense(), {0, 2, 0, 0, 4, 0}));
  EXPECT_TRUE(has_same_bits(read["an item"].node("Stock"), data["an item"].node("Stock")));
  EXPECT_TRUE(has_values(read[buys].edge_index.to_tensor(), {1, 0, 1, 2, 0, 0}));
  EXPECT_TRUE(has_values(read[buys].edge_weight, {1, 2, 3}));
  EXPECT_TRUE(has_values(read[buys].edge("time"), {30, 10, 20}));
  EXPECT_TRUE(has_values(read[buys].edge_label_index, {0, 1}));
  EXPECT_TRUE(has_values(read[buys].edge_label, {1}));
  EXPECT_EQ(read[idle].num_edges(), 0);
  EXPECT_TRUE(has_values(read.graph("year"), {2024}));
}

TEST(TypedGraphFileFaults, EachReaderNamesTheOtherForItsFiles) {
  const Scratch scratch;
  write_graph_file(scratch / "g.h5", HeteroData());
  EXPECT_TRUE(read_hetero_graph(scratch / "g.h5").node_types().empty());
  EXPECT_REFUSED(read_dataset(scratch / "g.h5"), "read_hetero_graph");
  EXPECT_FALSE(holds_hetero_graph(fixture("graph_v1.h5")));
  EXPECT_FALSE(holds_hetero_graph(scratch / ""));
  EXPECT_REFUSED(read_hetero_graph(fixture("graph_v1.h5")), "read_dataset");
}

TEST(TypedGraphFileFaults, AnInconsistentFileIsRefusedByName) {
  const Scratch scratch;
  const auto read_with = [&](const std::string& path, const detail::Dataset& value) {
    detail::Datasets datasets = {{"node_types", detail::Texts{"a"}},
                                 {"edge_types", detail::Texts{"a", "to", "a"}},
                                 {"nodes/0/num_nodes", tensor({2})},
                                 {"edges/0/edge_index", tensor({{0}, {1}})}};
    datasets[path] = value;
    detail::write_hdf5(scratch / "g.h5", {{"gnn_graph_version", 2}, {"num_node_types", 1}},
                       datasets);
    return read_hetero_graph(scratch / "g.h5");
  };
  EXPECT_EQ(read_with("nodes/0/y", tensor({0, 1})).num_edges(), 1);
  EXPECT_REFUSED(read_with("nodes/0/y", tensor({0, 1, 2})), "g.h5", "y");
  EXPECT_REFUSED(read_with("nodes/0/num_nodes", tensor({1})), "g.h5");
  EXPECT_REFUSED(read_with("nodes/0/num_nodes", tensor({1 << 30})), "g.h5", "limit");
  EXPECT_REFUSED(read_with("nodes/0/colour", tensor({0, 1})), "g.h5", "nodes/0/colour");
  EXPECT_REFUSED(read_with("nodes/0/x", "text"), "g.h5", "holds text");
  EXPECT_REFUSED(read_with("edge_types", detail::Texts{"a", "to", "b"}), "g.h5", "a__to__b");
  EXPECT_REFUSED(read_with("edge_types", detail::Texts{"a", "to"}), "g.h5", "three names");
}

}  // namespace
}  // namespace gnn::test
