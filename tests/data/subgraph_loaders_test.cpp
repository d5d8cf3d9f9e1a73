#include <gnn/data/subgraph_loaders.h>
#include <gnn/data/transforms/features.h>
#include <gnn/gnn.h>

#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(SubgraphLoaders);

/// Directed, with loops and repeated edges. Each field holds its rows' numbers.
Data numbered_multigraph(Device device) {
  Cases cases;
  return Data{.x = arange(20).to(DType::Float32).unsqueeze(1),
              .edge_index = {tensor(cases.indices(120, 20), {2, 60}), 20},
              .edge_weight = arange(60).to(DType::Float32),
              .y = arange(20)}
      .to(device);
}

/// Returns its nodes.
Indices expect_induced(const Data& whole, const Data& part) {
  Indices nodes = Tensor(part.x).select(1, 0).to_vector<int64_t>();
  const Indices ends = whole.edge_index.to_tensor().to_vector<int64_t>();
  const Indices own = part.edge_index.to_tensor().to_vector<int64_t>();
  const Indices edges = part.edge_weight.to_vector<int64_t>();
  EXPECT_EQ(part.node("n_id").to_vector<int64_t>(), nodes);
  EXPECT_EQ(part.edge("e_id").to_vector<int64_t>(), edges);
  std::multiset<int64_t> expected;
  for (int64_t edge = 0; edge < 60; ++edge) {
    if (std::ranges::count(nodes, ends[edge]) * std::ranges::count(nodes, ends[60 + edge]) == 1)
      expected.insert(edge);
  }
  EXPECT_EQ(std::multiset(edges.begin(), edges.end()), expected);
  for (size_t i = 0; i < edges.size(); ++i) {
    EXPECT_EQ(nodes[own[i]], ends[edges[i]]);
    EXPECT_EQ(nodes[own[edges.size() + i]], ends[60 + edges[i]]);
  }
  return nodes;
}

TEST_P(SubgraphLoaders, RandomPartsCoverEachNodeOnce) {
  const Data graph = numbered_multigraph(device());
  RandomNodeLoader loader(graph,
                          {.num_parts = 3, .shuffle = true, .seed = 1, .transform = Constant()});
  EXPECT_EQ(loader.size(), 3);
  Indices all;
  for (const Data& part : loader) {
    const Indices nodes = expect_induced(graph, part);
    EXPECT_EQ(part.y.to_vector<int64_t>(), nodes);
    EXPECT_EQ(part.num_features(), 2);
    all.insert(all.end(), nodes.begin(), nodes.end());
  }
  EXPECT_FALSE(std::ranges::is_sorted(all));
  std::ranges::sort(all);
  EXPECT_EQ(all, arange(20).to_vector<int64_t>());
}

TEST_P(SubgraphLoaders, WalksDependOnTheSeedAlone) {
  const auto epoch = [](Device on, int workers) {
    const Data graph = numbered_multigraph(on);
    std::vector<Indices> all;
    for (const Data& part : GraphSAINTRandomWalkSampler(graph, {2, 3, 3, 1, 5, workers})) {
      all.push_back(expect_induced(graph, part));
      EXPECT_LE(part.num_nodes(), 8);
      EXPECT_GE(part.num_edges(), part.num_nodes() - 2);
    }
    return all;
  };
  const auto batches = epoch(device(), 2);
  EXPECT_EQ(batches, epoch({}, 0));
  EXPECT_NE(batches.at(0), batches.at(2));
}

TEST(SlowSubgraphLoaders, SaintNormsRemoveTheBias) {
  const Data graph = numbered_multigraph({});
  constexpr int kSteps = 2000;
  // Each node's share of the loss, and each edge's mean factor when its target is drawn.
  std::vector<double> shares(20), drawn(20), factors(60);
  for (const Data& part : GraphSAINTRandomWalkSampler(graph, {4, 2, kSteps, 800, 1})) {
    const Array nodes(part.node("n_id")), node_norm(part.node("node_norm"));
    const Array edges(part.edge("e_id")), edge_norm(part.edge("edge_norm"));
    for (int64_t i = 0; i < nodes.size(); ++i) {
      shares[size_t(nodes[i])] += node_norm[i] / kSteps;
      ++drawn[size_t(nodes[i])];
    }
    for (int64_t i = 0; i < edges.size(); ++i) factors[size_t(edges[i])] += edge_norm[i];
  }
  for (const double share : shares) EXPECT_NEAR(20 * share, 1, 0.2);
  const Indices targets = graph.edge_index.target().to_vector<int64_t>();
  for (int edge = 0; edge < 60; ++edge) EXPECT_NEAR(factors[edge] / drawn[targets[edge]], 1, 0.25);
}

TEST_P(SubgraphLoaders, EachRootGetsAGraphOfItsOwn) {
  Data graph = numbered_multigraph(device());
  graph.graph("year") = indices({1999});
  const Indices roots = {7, 3, 7};
  for (const int64_t fanout : {-1, 1}) {
    ShaDowKHopSampler loader(graph, {2, fanout, indices(roots), false, 3});
    const Batch batch = *loader.begin();
    EXPECT_EQ(batch.y.to_vector<int64_t>(), roots);
    EXPECT_EQ(batch.node("n_id")[batch.node_index("root_n_id")].to_vector<int64_t>(), roots);
    EXPECT_TRUE(has_values(batch.batch[batch.node_index("root_n_id")], {0, 1, 2}));
    for (int i = 0; i < 3; ++i) {
      const Indices nodes = expect_induced(graph, batch.get_example(i));
      const Indices reach =
          k_hop_subgraph(indices({roots[i]}), 2, graph.edge_index).subset.to_vector<int64_t>();
      EXPECT_TRUE(std::ranges::includes(reach, nodes));
      EXPECT_TRUE(fanout < 0 ? nodes == reach : nodes.size() <= 3);
    }
  }
}

TEST(SubgraphLoaderErrors, NameTheCause) {
  const Data graph = numbered_multigraph({});
  EXPECT_REFUSED(RandomNodeLoader(graph, {0}), "num_parts");
  EXPECT_REFUSED(GraphSAINTRandomWalkSampler(graph, {.walk_length = -1}), "walk_length");
  EXPECT_REFUSED(GraphSAINTRandomWalkSampler(Data{graph.x}, {}), "no edge_index");
  EXPECT_REFUSED(ShaDowKHopSampler(graph, {.node_idx = tensor({20})}), "20");
}

}  // namespace
}  // namespace gnn::test
