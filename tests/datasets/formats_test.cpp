#include <fmt/core.h>
#include <gnn/datasets/folds.h>
#include <gnn/datasets/summary.h>
#include <gnn/io/npy.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>

#include "data/internal/fields.h"
#include "io/internal/hdf5/file.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class GraphFiles : public ::testing::Test {
 protected:
  GraphDataset of_arrays(const std::map<std::string, Tensor>& arrays,
                         const ReadOptions& options = {}) const {
    std::filesystem::remove_all(scratch / "arrays");
    for (const auto& [name, values] : arrays)
      write_npy(scratch / ("arrays/" + name + ".npy"), values);
    return read_dataset(scratch / "arrays", options);
  }

  GraphDataset of_matrix(const std::string& kind, const std::string& rest) const {
    return read_dataset(
        scratch.write("m", "%%MatrixMarket matrix " + kind + "\r\n% a, b\n" + rest));
  }

  void expect_round_trip(const GraphDataset& given) const {
    write_graph_file(scratch / "g.h5", given);
    const GraphDataset read = read_dataset(scratch / "g.h5", {.draw_split = false});
    const auto expect_same = [](const Tensor& a, const Tensor& b) {
      EXPECT_TRUE(a.defined() == b.defined() && (!a.defined() || has_same_bits(a, b)));
    };
    expect_same(read.data.x.to_dense(), given.data.x.to_dense());
    expect_same(read.data.edge_index.to_tensor(), given.data.edge_index.to_tensor());
    expect_same(read.data.edge_ptr, given.data.edge_ptr);
    for (const Data* data : {&read.data, &given.data}) {
      for (const detail::Field& field : detail::fields_of(*data))
        expect_same(field.of(read.data), field.of(given.data));
    }
    EXPECT_EQ(read.data.x.is_sparse(), given.data.x.is_sparse());
    EXPECT_EQ(
        std::tie(read.task, read.node_ids, read.first_id, read.class_names, read.feature_names),
        std::tie(given.task, given.node_ids, given.first_id, given.class_names,
                 given.feature_names));
  }

  Scratch scratch;
};

TEST_F(GraphFiles, TuZip) {
  const GraphDataset dataset = read_dataset(fixture("tu.zip"));
  const Batch& data = dataset.data;
  EXPECT_TRUE(has_values(data.edge_index.to_tensor(), {0, 1, 2, 3, 1, 2, 0, 4}));
  EXPECT_TRUE(has_values(data.edge_ptr, {0, 3, 4}));
  EXPECT_TRUE(has_values(data.get_example(1).x, {1, 0, 0, 1, 0, 0}));
  EXPECT_TRUE(has_values(data.y, {1, 0}));
  EXPECT_THAT(dataset.class_names, ElementsAre("-1", "1"));
  EXPECT_TRUE(
      has_values(read_dataset(fixture("tu.zip"), {.undirected = true}).data.edge_ptr, {0, 6, 8}));
  expect_round_trip(dataset);
}

TEST_F(GraphFiles, TuFaults) {
  const auto read = [&](const char* name, const char* text) {
    scratch.write("t/T_A.txt", "1, 2\n");
    scratch.write("t/T_graph_indicator.txt", "1\n1\n2\n");
    scratch.write("t/T_node_labels.txt", "0\n0\n0\n");
    scratch.write(name, text);
    return read_dataset(scratch / "t");
  };
  EXPECT_REFUSED(read("t/T_A.txt", "1, 2\n0, 1\n"), "T_A.txt: line 2", "outside [1, 3]");
  EXPECT_REFUSED(read("t/T_A.txt", "1, 3\n"), "joins two graphs");
  EXPECT_REFUSED(read("t/T_graph_indicator.txt", "2\n1\n2\n"), "line 2", "in order");
  EXPECT_REFUSED(read("t/T_graph_indicator.txt", "1\n1\n2000000000\n"), "limit");
  EXPECT_REFUSED(read("t/T_node_labels.txt", "0\n1\n"), "T_node_labels.txt", "3 nodes");
  EXPECT_REFUSED(read("t/T_node_labels.txt", "0\n1\n2000000000\n"), "limit");
  EXPECT_REFUSED(read("t/U_A.txt", "1, 2\n"), "several datasets");
}

TEST_F(GraphFiles, OgbZip) {
  const GraphDataset dataset = read_dataset(fixture("ogb.zip"), {.draw_split = false});
  const Batch& data = dataset.data;
  EXPECT_TRUE(has_values(data.edge_index.source(), {0, 1, 1, 2, 2, 0, 3, 4}));
  EXPECT_TRUE(has_values(data.edge_attr, {1, 1, 2, 2, 3, 3, 4, 4}));
  EXPECT_EQ(data.x.dtype(), DType::Int64);
  EXPECT_EQ(dataset.task, Task::MultiLabel);
  EXPECT_TRUE(has_values(where(isnan(data.y), -1, data.y), {1, -1, -1, 0}));
  EXPECT_TRUE(has_values(data.train_mask, {0, 1}));
  EXPECT_FALSE(data.val_mask.defined());
  expect_round_trip(dataset);
}

TEST_F(GraphFiles, OgbNodes) {
  scratch.write("reddit/raw/num-node-list.csv", "3\n");
  scratch.write("reddit/raw/num-edge-list.csv", "1\n");
  scratch.write("reddit/raw/edge.csv", "2,0\n");
  scratch.write("reddit/raw/node-label.csv", "4\n\"\"\n1\n");
  const GraphDataset dataset = read_dataset(scratch / "reddit");
  EXPECT_FALSE(dataset.has_many_graphs());
  EXPECT_TRUE(has_values(dataset.data.edge_index.to_tensor(), {2, 0}));
  EXPECT_TRUE(has_values(dataset.data.y, {4, -1, 1}));
  std::filesystem::copy(scratch / "reddit/raw", scratch / "ogbn_products");
  EXPECT_EQ(read_dataset(scratch / "ogbn_products").data.num_edges(), 2);
  scratch.write("reddit/raw/num-edge-list.csv", "2000000000\n");
  EXPECT_REFUSED(read_dataset(scratch / "reddit"), "edge.csv", "has 1 rows");
  scratch.write("reddit/raw/num-edge-list.csv", "1\n");
  scratch.write("reddit/raw/num-node-list.csv", "2000000000\n");
  EXPECT_REFUSED(read_dataset(scratch / "reddit"), "limit");
}

TEST_F(GraphFiles, NumpyLayouts) {
  const GraphDataset csr = read_dataset(fixture("csr.npz"));
  EXPECT_TRUE(has_values(csr.data.edge_index.to_tensor(), {0, 1, 1, 2}));
  EXPECT_TRUE(has_values(csr.data.edge_weight, {2, 1}));
  EXPECT_TRUE(has_values(csr.data.x.to_dense(), {0, 2, 0, 0, 0, 1, 0, 0, 0}));
  EXPECT_THAT(csr.notes, Contains(HasSubstr("passed over: 'names'")));
  expect_round_trip(csr);
  EXPECT_TRUE(
      has_values(read_dataset(fixture("scipy.npz")).data.edge_index.to_tensor(), {0, 1, 1, 2}));
  const Batch parts = of_arrays({{"edges", tensor({{0, 1}})},
                                 {"batch", tensor({0, 0, 1})},
                                 {"x", tensor({4, 5, 6})},
                                 {"y", tensor({0, 1, 0})},
                                 {"train_idx", tensor({false, false, true})}})
                          .data;
  EXPECT_EQ(parts.x.dtype(), DType::Int64);
  EXPECT_TRUE(has_values(parts.batch, {0, 0, 1}));
  EXPECT_TRUE(has_values(parts.train_mask, {0, 0, 1}));

  const GraphDataset plain =
      of_arrays({{"edge_index", tensor({{0.0, 1.0}, {1.0, 2.0}, {2.0, 3.0}})},
                 {"X", tensor({1, 2, 3, 4})},
                 {"y", tensor({{0}, {-1}, {2}, {2}})},
                 {"train_mask", tensor({{0, 1}, {0, 1}, {1, 0}, {1, 0}})},
                 {"test_idx", tensor({3})}},
                {.split = 1});
  EXPECT_TRUE(has_values(plain.data.edge_index.target(), {1, 2, 3}));
  EXPECT_TRUE(has_same_bits(plain.data.x, tensor({{1.0}, {2.0}, {3.0}, {4.0}})));
  EXPECT_TRUE(has_values(plain.data.train_mask, {1, 0, 0, 0}));
  EXPECT_TRUE(has_values(plain.data.val_mask, {0, 0, 1, 0}));
  EXPECT_EQ(read_dataset(scratch / "arrays/edge_index.npy").data.num_nodes(), 4);
  write_npy(scratch / "a.npy", tensor({{0, 0, 0}, {0, 0, 1}, {0, 0, 0}}));
  EXPECT_TRUE(has_values(read_dataset(scratch / "a.npy").data.edge_index.to_tensor(), {1, 2}));
  EXPECT_EQ(
      of_arrays({{"edges", tensor({{0, 1}})}, {"batch", tensor({0, 0, 1})}}).data.num_graphs(), 2);
}

TEST_F(GraphFiles, NumpyFaults) {
  const std::pair<std::string, Tensor> edge = {"edge_index", tensor({{0}, {2}})};
  EXPECT_REFUSED(of_arrays({{"x", ones({2})}}), "edge_index");
  EXPECT_REFUSED(of_arrays({edge, {"x", ones({2})}}), "arrays", "edge 0 is (0, 2)");
  EXPECT_REFUSED(of_arrays({edge, {"x", ones({3})}, {"y", ones({2})}}), "3 nodes");
  EXPECT_REFUSED(of_arrays({edge, {"x", tensor({0.0F, NAN, 1.0F})}}), "NaN", "row 1");
  EXPECT_REFUSED(of_arrays({edge, {"edge_weight", ones({2})}}), "edge_weight", "1 edges");
  EXPECT_REFUSED(of_arrays({edge, {"val_mask", ones({2})}}), "val_mask", "3 flags");
  EXPECT_REFUSED(of_arrays({edge, {"val_mask", ones({3})}}, {.split = 1}), "no split 1");
  EXPECT_REFUSED(of_arrays({{"edge_index", tensor({{0.5}, {1.0}})}}), "0.5", "whole");
  EXPECT_REFUSED(of_arrays({{"edge_index", tensor({{0}, {2000000000}})}}), "limit");
}

TEST_F(GraphFiles, MatrixMarket) {
  const Data general = of_matrix("coordinate REAL general", "3 3 2\n1 2 0.5\n\n3  1 -2e0\n").data;
  EXPECT_TRUE(has_values(general.edge_index.to_tensor(), {0, 2, 1, 0}));
  EXPECT_TRUE(has_values(general.edge_weight, {0.5, -2}));
  EXPECT_EQ(of_matrix("coordinate pattern symmetric", "3 3 2\n2 1\n3 3\n").data.num_edges(), 3);
  EXPECT_TRUE(
      has_values(of_matrix("array integer skew-symmetric", "3 3\n4\n0\n5\n").data.edge_weight,
                 {4, -4, 5, -5}));
  EXPECT_TRUE(has_values(
      of_matrix("array real general", "2 2\n0\n1\n0\n0\n").data.edge_index.to_tensor(), {1, 0}));
  const GraphDataset labelled =
      read_dataset(scratch / "m", {.nodes = scratch.write("n", "2 a\n1 b\n")});
  EXPECT_TRUE(has_values(labelled.data.y, {1, 0}));
  EXPECT_REFUSED(read_dataset(scratch / "m", {.nodes = scratch.write("n", "0 a\n")}), "line 1",
                 "[1, 2]");

  const char* kind = "coordinate pattern general";
  EXPECT_REFUSED(of_matrix(kind, "3 3 1\n0 1\n"), "line 4", "[1, 3]");
  EXPECT_REFUSED(of_matrix(kind, "3 3 2000000000\n1 1\n"), "cut off");
  EXPECT_REFUSED(of_matrix(kind, "3 3 1\n1 1\n2 2\n"), "line 5", "more entries");
  EXPECT_REFUSED(of_matrix(kind, "2000000000 2000000000 0\n"), "limit");
  EXPECT_REFUSED(of_matrix(kind, "3 4 0\n"), "square");
  EXPECT_REFUSED(of_matrix("coordinate complex general", ""), "complex");
}

TEST_F(GraphFiles, OurOwnKeepsNamesAndOpensEveryVersion) {
  const GraphDataset first = read_dataset(fixture("graph_v1.h5"), {.draw_split = false});
  EXPECT_THAT(first.node_ids, ElementsAre("ann", "Zoë", "cy"));
  EXPECT_THAT(first.class_names, ElementsAre("blue", "red"));
  EXPECT_THAT(first.feature_names, ElementsAre("age"));
  EXPECT_TRUE(has_values(first.data.x, {30, 40, 50}));
  EXPECT_TRUE(has_values(first.data.y, {1, 0, -1}));
  EXPECT_TRUE(has_values(first.data.edge_index.to_tensor(), {0, 1, 1, 2}));
  EXPECT_TRUE(has_values(first.data.edge_weight, {0.5, 2}));
  EXPECT_TRUE(has_values(first.data.test_mask, {0, 1, 0}));
  expect_round_trip(first);
  expect_round_trip({.data = {{.edge_index = first.data.edge_index, .y = tensor({1, -1, 1})}}});

  detail::write_hdf5(scratch / "new.h5", {{"gnn_graph_version", kGraphFileVersion + 1}}, {});
  EXPECT_REFUSED(read_dataset(scratch / "new.h5"),
                 fmt::format("version {}", kGraphFileVersion + 1));
  EXPECT_REFUSED(read_dataset(fixture("../train/checkpoint_v1.h5")), "no graph file");
}

TEST_F(GraphFiles, SurviveDamage) {
  for (const char* file : {"tu.zip", "ogb.zip", "csr.npz"}) {
    EXPECT_GT(scratch.count_refusals(file, bytes_of(fixture(file)),
                                     [](const auto& path) { read_dataset(path); }),
              50);
  }
}

TEST(Folds, ShareOutEachClass) {
  const Tensor labels = remainder(arange(103), 3);
  const Tensor folds = stratified_folds(labels, 10);
  const std::vector<int64_t> cells = (folds * 3 + labels).to_vector<int64_t>();
  for (int64_t cell = 0; cell < 30; ++cell) EXPECT_NEAR(std::ranges::count(cells, cell), 3.5, 0.5);
  EXPECT_FALSE(has_same_bits(stratified_folds(labels, 10, 1), folds));
  EXPECT_REFUSED(stratified_folds(labels, 104), "folds");
}

TEST_F(GraphFiles, KeepEveryAttributeWithItsOwnerAndType) {
  std::vector<Data> graphs;
  for (const int64_t nodes : {3, 2}) {
    Data graph{.x = randn({nodes, 2}), .edge_index = EdgeIndex(tensor({{0, 1}, {1, 0}}), nodes)};
    graph.pos = randn({nodes, 3}).to(DType::Float64) / 3;
    graph.time = arange(nodes) + 1'700'000'001;
    graph.node("Charge") = randn({nodes});
    graph.edge("time") = tensor<double>({1'700'000'000.25, 0.1});
    graph.graph("cell") = randn({1, 3, 3});
    graph.node_index("pair") = tensor({{0}, {1}});
    graphs.push_back(graph);
  }
  expect_round_trip({Batch::from_data_list(graphs)});

  write_graph_file(scratch / "points.h5", {{{.pos = ones({4, 3})}}});
  const Data points = read_dataset(scratch / "points.h5").data;
  EXPECT_EQ(std::pair(points.num_nodes(), points.num_edges()), std::pair(4L, 0L));
}

TEST_F(GraphFiles, GiveAttributesFromArraysByTheirPrefix) {
  const Tensor ends = tensor({{2, 0, 1, 3}, {3, 1, 0, 2}}),
               tenths = tensor<double>({0.1, 0.2, 0.3, 0.4});
  const std::map<std::string, Tensor> arrays = {{"edge_index", ends},
                                                {"batch", tensor({0, 0, 1, 1})},
                                                {"pos", tenths},
                                                {"x", tenths},
                                                {"NODE.Mass", tenths},
                                                {"edge.time", tenths},
                                                {"graph.energy", tensor({5.0, 6.0})},
                                                {"node_index.root", tensor({3, 0})}};
  const Batch data = of_arrays(arrays).data;
  EXPECT_TRUE(has_same_bits(data.node("Mass"), tenths.to(DType::Float32)));
  EXPECT_EQ(data.pos.dtype(), DType::Float32);
  const Data second = data.get_example(1);
  EXPECT_TRUE(has_values(second.edge("time"), {0.1, 0.4}));
  EXPECT_TRUE(has_values(second.graph("energy"), {6}));
  EXPECT_TRUE(has_values(second.node_index("root"), {1}));
  const Batch exact = of_arrays(arrays, {.dtype = DType::Float64}).data;
  EXPECT_TRUE(has_same_bits(exact.pos, tenths));
  EXPECT_TRUE(has_same_bits(exact.x.to_dense().squeeze(1), tenths));

  EXPECT_EQ(of_arrays({{"pos", ones({5, 3})}}).data.num_nodes(), 5);
  EXPECT_FALSE(of_arrays({{"edge_index", ends}, {"time", ones({7})}}).data.time.defined());
  EXPECT_REFUSED(of_arrays({{"edge_index", ends}, {"edge.w", ones({3})}}), "edge.w", "4 edges");
  EXPECT_REFUSED(of_arrays({{"edge_index", ends}, {"graph.e", ones({3})}}), "graph.e", "1 graphs");
  EXPECT_REFUSED(of_arrays({{"edge_index", ends}, {"node_index.r", tensor({4})}}), "node_index.r");
  EXPECT_REFUSED(of_arrays({{"edge_index", ends}, {"node.a b", ones({4})}}), "node.a b", "letters");
}

}  // namespace
}  // namespace gnn::test
