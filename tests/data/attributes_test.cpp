#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Attributes);

/// A ring, so it has as many edges as nodes, and its edges are in another order than its nodes.
/// Each value tells whose it is: a node's is its name, and an edge's is 1000 plus its source's
/// name.
Data named_ring(int64_t nodes, int64_t first_name, Device device) {
  const Tensor sources = flip(arange(nodes), 0), names = arange(nodes) + first_name;
  Data ring{.edge_index = EdgeIndex(stack({sources, remainder(sources + 1, nodes)}), nodes)};
  ring.pos = stack({names, -names}, 1).to(DType::Float64);
  ring.time = names;
  ring.node("name") = names;
  ring.edge("name") = names[sources] + 1000;
  ring.graph("first") = tensor({first_name}).squeeze(0);
  ring.node_index("link") = ring.edge_index.to_tensor();
  return ring.to(device);
}

void expect_each_to_follow_its_owner(const Data& data) {
  const Tensor names = data.node("name");
  EXPECT_TRUE(has_same_bits(data.time, names));
  EXPECT_TRUE(has_same_bits(data.pos.select(1, 0).to(DType::Int64), names));
  EXPECT_TRUE(has_same_bits(data.edge("name") - 1000, names[data.edge_index.source()]));
  // A link leads to the next name, or from the last of a ring back to its first.
  const Tensor &links = data.node_index("link"), from = names[links[0]], to = names[links[1]];
  EXPECT_TRUE(all((to == from + 1) | (to == from - remainder(from, 10))).item<bool>());
}

TEST_P(Attributes, FollowTheirOwnersThroughBatches) {
  const std::vector<Data> rings = {named_ring(3, 10, device()), named_ring(5, 20, device()),
                                   named_ring(2, 30, device())};
  const Batch all = Batch::from_data_list(rings);
  expect_each_to_follow_its_owner(all);
  EXPECT_TRUE(has_values(all.graph("first"), {10, 20, 30}));

  const Batch picked = all[indices({2, 0, 2})];
  expect_each_to_follow_its_owner(picked);
  EXPECT_TRUE(has_values(picked.graph("first"), {30, 10, 30}));
  EXPECT_TRUE(has_same_bits(picked.node_index("link"), picked.edge_index.to_tensor()));
  EXPECT_TRUE(has_same_bits(all.get_example(1).node_index("link"), rings[1].node_index("link")));
  for (const Batch& batch : DataLoader(rings, {.batch_size = 2, .shuffle = true}))
    expect_each_to_follow_its_owner(batch);
}

TEST_P(Attributes, MayBeSetOnABatchInAnyOrder) {
  const Data points{.pos = zeros({3, 2}, DType::Float32, device())};
  Batch both = Batch::from_data_list({points, points});
  const Tensor pairs = tensor({{3, 0, 4, 1}, {4, 1, 3, 2}}).to(device());
  both.node_index("pair") = pairs;
  both.edge_index = EdgeIndex(pairs, 6);
  both.edge("number") = indices({0, 1, 2, 3});
  const Data second = both.get_example(1);
  EXPECT_TRUE(has_values(second.node_index("pair"), {0, 1, 1, 0}));
  EXPECT_TRUE(has_values(second.edge_index.to_tensor(), {0, 1, 1, 0}));
  EXPECT_TRUE(has_values(second.edge("number"), {0, 2}));
  both.node_index("pair") = tensor({{0}, {5}}).to(device());
  EXPECT_REFUSED(both.get_example(0), "two graphs");
  both.node_index("pair") = tensor({{3}, {99}}).to(device());
  EXPECT_REFUSED(both.get_example(0), "99");
}

TEST_P(Attributes, FollowTheirOwnersThroughSamplesAndSubgraphs) {
  const Data ring = named_ring(8, 10, device());
  for (const SampledBatch& batch :
       NeighborLoader(ring, {.num_neighbors = {-1, -1}, .batch_size = 2, .shuffle = true})) {
    expect_each_to_follow_its_owner(batch);
    EXPECT_TRUE(has_same_bits(batch.node("name"), batch.n_id + 10));
    EXPECT_EQ(batch.graph("first").item<int64_t>(), 10);
  }
  const Data part = ring.subgraph(indices({5, 0, 4, 7, 2}));
  expect_each_to_follow_its_owner(part);
  EXPECT_TRUE(has_values(part.node("name"), {15, 10, 14, 17, 12}));
  EXPECT_TRUE(has_values(part.node_index("link"), {3, 2, 1, 0}));
  EXPECT_TRUE(has_same_bits(part.node_index("link"), part.edge_index.to_tensor()));
  EXPECT_EQ(ring.subgraph(ring.time < 0).node_index("link").shape(), Shape({2, 0}));

  const Data late = ring.edge_subgraph(ring.edge("name") > 1015);
  expect_each_to_follow_its_owner(late);
  EXPECT_TRUE(has_values(late.edge("name"), {1017, 1016}));
}

TEST_P(Attributes, KeepTheirDigitsAndGradientsInACast) {
  Data data{.x = ones({1, 1}),
            .edge_index = EdgeIndex(tensor({{0, 0}, {0, 0}}), 1),
            .edge_attr = ones({2, 1})};
  data.pos = tensor({1000.3}).requires_grad_();
  data.graph("energy") = tensor({-70000.5});
  data.edge("time") = tensor<double>({1'700'000'001, 2});
  const Data half = data.to(device()).to(DType::Float16);
  EXPECT_EQ(std::pair(half.x.dtype(), half.edge_attr.dtype()),
            std::pair(DType::Float16, DType::Float16));
  EXPECT_TRUE(has_same_bits(half.pos, data.pos));
  EXPECT_TRUE(has_values(half.graph("energy"), {-70000.5}));
  EXPECT_EQ(half.edge("time").device(), device());
  EXPECT_TRUE(has_values(data.to(DType::Float32).edge("time"), {1'700'000'001, 2}));
  const Data wide = data.to(DType::Float64);
  EXPECT_EQ(wide.graph("energy").dtype(), DType::Float64);
  sum(Batch::from_data_list({wide, wide})[tensor({1})].pos * 3).backward();
  EXPECT_TRUE(has_values(data.pos.grad(), {3}));
}

TEST_P(Attributes, NeedNoEdges) {
  const Data cloud = Data{.pos = ones({3, 2})}.to(device());
  Data linked = cloud;
  linked.edge_index = EdgeIndex(tensor({{0, 1}, {1, 2}}), 3).to(device());
  linked.edge("length") = floats({4, 5});
  const Batch both = Batch::from_data_list({cloud, linked});
  EXPECT_TRUE(has_values(both.batch, {0, 0, 0, 1, 1, 1}));
  EXPECT_TRUE(has_values(both.edge_index.source(), {3, 4}));
  EXPECT_TRUE(has_values(both.edge("length"), {4, 5}));
  EXPECT_EQ(cloud.subgraph(indices({2, 0})).num_nodes(), 2);
}

TEST_P(Attributes, AreRefusedByNameIfTheyDoNotFit) {
  const Data ring = named_ring(3, 10, device());
  const auto batched_with = [&](Owner owner, const char* name, const Tensor& value) {
    Data changed = ring;
    changed.attribute(owner, name) = value.to(device());
    return Batch::from_data_list({ring, changed});
  };
  EXPECT_REFUSED(batched_with(Owner::Node, "pos", ones({4, 2})), "graph 1", "pos", "3 nodes");
  EXPECT_REFUSED(batched_with(Owner::Edge, "name", ones({2})), "edge.name", "3 edges");
  EXPECT_REFUSED(batched_with(Owner::Graph, "first", ones({3, 3})), "graph.first", "1 graphs");
  EXPECT_REFUSED(batched_with(Owner::Node, "extra", ones({3})), "node.extra", "graph 0");
  EXPECT_REFUSED(batched_with(Owner::NodeIndex, "link", ones({2, 1})), "node_index.link",
                 "integers");
  EXPECT_REFUSED(batched_with(Owner::NodeIndex, "link", tensor({{0, 1}, {1, 3}})),
                 "node_index.link", "3");
  EXPECT_REFUSED(batched_with(Owner::Node, "a/b", ones({3})), "letters");
  EXPECT_REFUSED(ring.node("nmae"), "node.nmae", "node.name");
  EXPECT_TRUE(ring.has(Owner::Node, "pos") && !ring.has(Owner::Edge, "pos"));
}

}  // namespace
}  // namespace gnn::test
