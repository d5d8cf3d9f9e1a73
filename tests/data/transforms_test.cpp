#include <gnn/data/transforms/features.h>
#include <gnn/data/transforms/gdc.h>
#include <gnn/data/transforms/geometry.h>
#include <gnn/data/transforms/random_node_split.h>
#include <gnn/data/transforms/structure.h>
#include <gnn/gnn.h>

#include "tests/data/transform_fixtures.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Transforms);
GNN_SUITE_ON_ALL_DEVICES(TransformProperties);

Tensor field_of(const Data& data, const std::string& name) {
  if (name == "x") return data.x.to_dense();
  if (name == "edge_index") return data.edge_index.to_tensor();
  if (name == "y") return data.y;
  return name.starts_with("edge_") ? data.edge(name) : data.node(name);
}

Data as_mesh(const Data& data) {
  Data mesh{.pos = data.pos};
  mesh.node_index("face") = transform_fixture("input.face").to(data.pos.device());
  return mesh;
}

TEST_P(Transforms, AgreeWithPyG) {
  const auto gdc = [](const GDCOptions& options) -> Transform {
    return [=](const Data& data) {
      return GDC(options)(Data{data.x, data.edge_index, data.edge_weight});
    };
  };
  const auto unweighted = [](const Data& data) { return Data{data.x, data.edge_index}; };
  const std::pair<const char*, Transform> cases[] = {
      {"constant", Constant(0.5)},
      {"out_degree", OneHotDegree(4)},
      {"in_degree", OneHotDegree(4, {.in_degree = true, .cat = false})},
      {"distance", Distance()},
      {"raw_distance", Distance({.norm = false, .cat = false})},
      {"cartesian", Cartesian()},
      {"cartesian_in_range", Cartesian({.max_value = 3, .interval = {-1, 2}})},
      {"normalize_scale", NormalizeScale()},
      {"rotate_0", RandomRotate({30, 30}, 0)},
      {"rotate_1", RandomRotate({30, 30}, 1)},
      {"rotate_2", RandomRotate({30, 30}, 2)},
      {"face_to_edge", Compose({as_mesh, FaceToEdge()})},
      {"virtual_node", VirtualNode()},
      {"weak", LargestConnectedComponents(2)},
      {"strong", LargestConnectedComponents(1, Connection::Strong)},
      {"sign", SIGN(2)},
      {"walks", Compose({unweighted, AddRandomWalkPE(5)})},
      {"ppr", gdc({.sparsification = {.avg_degree = 3}})},
      {"heat", gdc({1, "row", "sym", {.method = "heat", .t = 2}, {.method = "topk", .k = 2}})},
      {"coeff",
       gdc({0.5, "col", "row", {.method = "coeff", .coeffs = {0.5, 0.3, 0.2}}, {.eps = 0.06}})}};
  const Data graph = fixture_graph(device(), dtype());
  for (const auto& [name, transform] : cases) {
    const Data result = transform(graph);
    for (const auto& [field, expected] : select_prefix(transform_fixtures(), name)) {
      const Tensor actual = field_of(result, field);
      EXPECT_EQ(actual.device(), device()) << name << " " << field;
      EXPECT_TRUE(is_close(actual, Array(expected), actual.is_floating() ? -1 : 0))
          << name << " " << field;
    }
  }
  EXPECT_TRUE(is_close(graph.pos, Array(transform_fixture("input.pos")), 0));
}

TEST_P(TransformProperties, KeepSparseFeaturesSparse) {
  const Data graph = fixture_graph(device(), dtype());
  const Compose all({Constant(2), OneHotDegree(4), AddRandomWalkPE(3, ""), VirtualNode(), SIGN(1)});
  const Data dense = all(graph), sparse = all(to_sparse_features(graph));
  EXPECT_TRUE(sparse.x.is_sparse());
  EXPECT_TRUE(is_close(sparse.x.to_dense(), Array(dense.x.to_dense())));
  EXPECT_TRUE(is_close(sparse.node("x1"), Array(dense.node("x1"))));
}

TEST_P(TransformProperties, WalksFollowTheWeightsInAGraphOfSeveralBlocks) {
  Cases cases;
  const Indices from = cases.indices(200, 70), to = cases.indices(200, 70);
  const Tensor weights = random({200}, cases, 0.1, 0.5);
  const Array given(weights);
  Array step({70, 70}), sums({70}), expected({70, 3});
  for (int edge = 0; edge < 200; ++edge) sums[from[edge]] += given[edge];
  for (int edge = 0; edge < 200; ++edge)
    step(from[edge], to[edge]) += given[edge] / sums[from[edge]];
  for (int64_t node = 0; node < 70; ++node) {
    Array chances({1, 70});
    chances[node] = 1;
    for (int k = 0; k < 3; ++k) expected(node, k) = (chances = product(chances, step))[node];
  }
  const Data graph{{}, {stack({indices(from), indices(to)}), 70}, weights};
  EXPECT_TRUE(is_close(AddRandomWalkPE(3)(graph).node("random_walk_pe"), expected));
}

TEST_P(TransformProperties, ApproximateDiffusionIsNearTheExactOne) {
  const Data graph{{}, to_undirected(fixture_graph(device(), dtype()).edge_index).edge_index};
  for (const char* normalization : {"sym", "col", "row"}) {
    const auto matrix = [&](bool exact) {
      const Data out = GDC({1, normalization, "none", {.eps = 1e-6}, {}, exact})(graph);
      return SparseMatrix(out.edge_index.adjacency(), out.edge_weight).to_dense();
    };
    EXPECT_TRUE(is_close(matrix(false), Array(matrix(true)), 1e-5)) << normalization;
  }
}

TEST_P(TransformProperties, PointsAreUniformOverTheSurface) {
  // A triangle of the area 1/2 at z = 0, one of the area 3/2 at z = 1, and one with none.
  Data mesh{.pos = floats({0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 3, 0, 1}).reshape({6, 3})};
  mesh.node_index("face") = indices({0, 3, 0, 1, 4, 0, 2, 5, 5}).reshape({3, 3});
  manual_seed(1);
  const Data cloud = SamplePoints(1000, {.include_normals = true})(mesh);
  const Array pos(cloud.pos), normal(cloud.node("normal"));
  for (int64_t i = 0; i < 1000; ++i) {
    const double z = pos(i, 2);
    ASSERT_TRUE((z == 0 || z == 1) && pos(i, 0) >= 0 && pos(i, 1) >= 0);
    ASSERT_LE(pos(i, 0) / (1 + 2 * z) + pos(i, 1), 1 + 1e-6);
    ASSERT_EQ(normal(i, 2), 1 - 2 * z);
  }
  EXPECT_TRUE(is_close(mean(cloud.pos, 0), Array({3}, {5.0 / 6, 1.0 / 3, 0.75}), 0.07));
  EXPECT_FALSE(cloud.has(Owner::NodeIndex, "face"));
}

TEST_P(TransformProperties, JitterAndRotationFillTheirRanges) {
  manual_seed(2);
  const Data origin{.pos = zeros({300, 2}, dtype(), device())};
  const Tensor moved = RandomJitter(std::vector{1.0, 0.25})(origin).pos;
  EXPECT_TRUE(is_close(amax(moved, 0), Array({2}, {0.98, 0.245}), 0.021));
  EXPECT_TRUE(is_close(amin(moved, 0), Array({2}, {-0.98, -0.245}), 0.021));
  std::vector<double> degrees;
  for (int turn = 0; turn < 30; ++turn) {
    const Array pos(RandomRotate(20)(Data{.pos = floats({1, 0}).reshape({1, 2})}).pos);
    EXPECT_NEAR(std::hypot(pos[0], pos[1]), 1, 1e-6);
    degrees.push_back(std::atan2(pos[1], pos[0]) * 180 / std::acos(-1.0));
  }
  EXPECT_NEAR(std::ranges::max(degrees), 17, 3);
  EXPECT_NEAR(std::ranges::min(degrees), -17, 3);
}

TEST_P(TransformProperties, AStructureTurnsAsAWhole) {
  Data atoms{.edge_index = {indices({0, 0}).unsqueeze(1), 1},
             .pos = floats({1, 2, 3}).unsqueeze(0)};
  atoms.node("forces") = floats({4, 5, 6}).unsqueeze(0);
  atoms.graph("cell") = atoms.graph("stress") =
      floats({1, 2, 3, 4, 5, 6, 7, 8, 9}).reshape({1, 3, 3});
  atoms.graph("pbc") = indices({0, 1, 0}).unsqueeze(0) != 0;
  // (x, y, z) becomes (y, -x, z).
  const Data out = RandomRotate({90, 90}, 2)(atoms);
  const auto rounded = [](const Tensor& values) { return floor(values + 0.5); };
  EXPECT_TRUE(has_values(rounded(out.pos), {2, -1, 3}));
  EXPECT_TRUE(has_values(rounded(out.node("forces")), {5, -4, 6}));
  EXPECT_TRUE(has_values(rounded(out.graph("cell")), {2, -1, 3, 5, -4, 6, 8, -7, 9}));
  EXPECT_TRUE(has_values(rounded(out.graph("stress")), {5, -4, 6, -2, 1, -3, 8, -7, 9}));
  EXPECT_REFUSED(Distance()(atoms), "periodic");
  EXPECT_REFUSED(NormalizeScale()(atoms), "periodic");
}

TEST_P(TransformProperties, SplitsHaveTheirCountsAndLeaveOutUnlabelledNodes) {
  const Tensor y = remainder(arange(40, device()), 4) - 1;
  const Data graph{.x = ones({40, 1}, dtype(), device()), .y = y};
  const std::pair<const char*, Indices> cases[] = {
      {"train_rest", {19, 6, 5}}, {"test_rest", {9, 6, 15}}, {"random", {9, 6, 5}}};
  for (const auto& [name, counts] : cases) {
    const RandomNodeSplit split({name, 2, 3, 0.2, 5, 7});
    const Data out = split(graph);
    const Tensor masks = stack({out.train_mask, out.val_mask, out.test_mask});
    EXPECT_EQ(sum(masks.select(2, 1), 1).to_vector<int64_t>(), counts) << name;
    EXPECT_TRUE(all(sum(masks, 0) <= (y >= 0).to(DType::Int64).unsqueeze(1)).item<bool>());
    EXPECT_FALSE(has_same_bits(masks.select(2, 0), masks.select(2, 1)));
    EXPECT_TRUE(has_same_bits(split(graph).val_mask, out.val_mask));
    if (counts[0] == 9) {
      EXPECT_TRUE(has_values(bincount(y[out.train_mask.select(1, 0)]), {3, 3, 3}));
    }
  }
}

TEST_P(TransformProperties, ABatchIsTransformedGraphByGraph) {
  const Data graph = fixture_graph(device(), dtype());
  const Data small = graph.subgraph(indices({0, 1, 2}));
  const Compose prepare({NormalizeScale(), VirtualNode()});
  const Batch batch = prepare(Batch::from_data_list({graph, small}));
  EXPECT_TRUE(has_values(batch.ptr, {0, 11, 15}));
  EXPECT_TRUE(has_same_bits(batch.get_example(1).pos, prepare(small).pos));
  EXPECT_EQ(VirtualNode()(graph.subgraph(indices({9}))).y.numel(), 1);
}

TEST_P(TransformProperties, ALoadersSeedDecidesTheDraws) {
  const Data graph = fixture_graph(device(), dtype());
  const auto epochs = [&](int workers, uint64_t seed) {
    DataLoader loader({graph, graph, graph},
                      {.seed = seed, .num_workers = workers, .transform = RandomJitter(1)});
    std::vector<Tensor> all;
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (const Batch& batch : loader) all.push_back(batch.pos);
    }
    return stack(all);
  };
  manual_seed(3);
  const Tensor first = epochs(0, 1), next = rand({1});
  EXPECT_TRUE(has_same_bits(first, epochs(2, 1)));
  EXPECT_FALSE(has_same_bits(first, epochs(0, 2)));
  EXPECT_EQ(unique(first, 0).counts.numel(), 6);
  manual_seed(3);
  EXPECT_TRUE(has_same_bits(rand({1}), next));
}

TEST_P(TransformProperties, ASampleKeepsItsFields) {
  const Data graph = fixture_graph(device(), dtype());
  const auto first = [&](const Transform& transform) -> SampledBatch {
    NeighborLoader loader(graph, {.num_neighbors = {-1}, .batch_size = 4, .transform = transform});
    return *loader.begin();
  };
  const SampledBatch batch = first(Constant());
  EXPECT_EQ(batch.num_features(), 4);
  EXPECT_EQ(batch.layer_edges(0).num_targets(), 4);
  EXPECT_FALSE(first([](const Data& data) { return to_undirected(data); }).e_id.defined());
  EXPECT_REFUSED(first(VirtualNode()), "keep the nodes");
}

TEST(TransformErrors, NameTheCause) {
  const Data graph = fixture_graph({}, DType::Float32);
  Data mesh = as_mesh(graph);
  mesh.node("colour") = graph.y;
  EXPECT_REFUSED(SamplePoints(5)(mesh), "would lose node.colour");
  EXPECT_REFUSED(FaceToEdge()(graph), "face");
  EXPECT_REFUSED(GDC()(graph), "would lose edge_attr");
  EXPECT_REFUSED(GDC({.diffusion = {"hot"}}), "heat");
  EXPECT_REFUSED(GDC({.exact = false})(Data{{}, graph.edge_index}), "undirected");
  EXPECT_REFUSED(OneHotDegree(1)(graph), "degree 2");
  EXPECT_REFUSED(Distance()(Data{{}, graph.edge_index}), "needs pos");
  EXPECT_REFUSED(RandomNodeSplit()(graph), "10 nodes are too few");
  EXPECT_REFUSED(AddRandomWalkPE(2, "")(Data{graph.y, graph.edge_index}), "rounded");
  EXPECT_REFUSED(AddLaplacianEigenvectorPE(2)(graph), "to_undirected");
}

TEST(TransformErrors, NoneForAnEmptyGraphOrOnePoint) {
  const Compose all({NormalizeScale(), Cartesian(), Distance(), Constant(), OneHotDegree(2),
                     SIGN(1), AddRandomWalkPE(2), AddLaplacianEigenvectorPE(2),
                     LargestConnectedComponents(), VirtualNode()});
  for (const int64_t nodes : {0, 1}) {
    const Data bare{{}, {zeros({2, 0}, DType::Int64), nodes}};
    const Data out = all(Data{.edge_index = bare.edge_index, .pos = ones({nodes, 2})});
    EXPECT_TRUE(is_close(out.pos, Array({nodes + 1, 2})));
    EXPECT_EQ(GDC()(bare).num_edges(), nodes);
  }
}

}  // namespace
}  // namespace gnn::test
