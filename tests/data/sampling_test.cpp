#include <gnn/data/layerwise.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/conv/sg_conv.h>
#include <gnn/layers/graph_layer.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/factories.h>

#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

constexpr int64_t kNodes = 40, kEdges = 200;

/// Unsorted, with loops, repeats, a hub, and nodes that nothing points to.
Data random_graph() {
  std::mt19937 random(5);
  Cases cases(5);
  Indices ends(2 * kEdges);
  for (int64_t i = 0; i < 2 * kEdges; ++i) {
    ends[i] = static_cast<int64_t>(i < kEdges ? random() % kNodes : i % 5 == 0 ? 0 : random() % 35);
  }
  return {.x = cases.array({kNodes, 3}).to_tensor(DType::Float32, {}),
          .edge_index = EdgeIndex(tensor(ends, {2, kEdges}), kNodes),
          .edge_weight = arange(kEdges).to(DType::Float32),
          .y = arange(kNodes)};
}

Indices list(const Tensor& values) { return values.to_vector<int64_t>(); }

void expect_right_sample(const Data& graph, const SampledBatch& batch, const Indices& fanouts,
                         bool replace) {
  const Indices sources = list(graph.edge_index.source()),
                targets = list(graph.edge_index.target());
  const Indices nodes = list(batch.n_id), edges = list(batch.e_id);
  const Indices from = list(batch.edge_index.source()), to = list(batch.edge_index.target());
  EXPECT_EQ(std::set(nodes.begin(), nodes.end()).size(), nodes.size());
  EXPECT_TRUE(replace || std::set(edges.begin(), edges.end()).size() == edges.size());
  int64_t numbered = batch.batch_size;
  for (size_t e = 0; e < edges.size(); ++e) {
    EXPECT_EQ(nodes[from[e]], sources[edges[e]]);
    EXPECT_EQ(nodes[to[e]], targets[edges[e]]);
    EXPECT_LE(from[e], numbered) << "nodes are numbered as they first come";
    numbered = std::max(numbered, from[e] + 1);
  }
  EXPECT_EQ(numbered, nodes.size());
  for (int64_t node = 0, hop = 0; hop <= std::ssize(fanouts); ++hop) {
    const int64_t fanout = hop < std::ssize(fanouts) ? fanouts[hop] : 0;
    for (int64_t i = 0; i < batch.num_sampled_nodes[hop]; ++i, ++node) {
      const int64_t degree = std::ranges::count(targets, nodes[node]);
      const int64_t due = fanout < 0              ? degree
                          : replace && degree > 0 ? fanout
                                                  : std::min(degree, fanout);
      EXPECT_EQ(std::ranges::count(to, node), due);
    }
  }
  EXPECT_EQ(list(batch.y), nodes);
  EXPECT_EQ(list(batch.edge_weight), edges);
  EXPECT_TRUE(has_same_bits(batch.x, Tensor(graph.x)[tensor(nodes)]));
}

GNN_SUITE_ON_ALL_DEVICES(Sampling);

TEST_P(Sampling, DrawsTheRightEdges) {
  const Data graph = random_graph();
  for (const Indices& fanouts : {Indices{3, 2}, {-1, 1, 4}, {0, 5}, {100}}) {
    for (const bool replace : {false, true}) {
      Indices seeds;
      for (const SampledBatch& batch : NeighborLoader(
               graph.to(device()),
               {.num_neighbors = fanouts, .batch_size = 16, .shuffle = true, .replace = replace})) {
        EXPECT_EQ(batch.edge_index.device(), device());
        expect_right_sample(graph, batch, fanouts, replace);
        EXPECT_EQ(list(batch.n_id.slice(0, 0, batch.batch_size)), list(batch.input_id));
        for (const int64_t seed : list(batch.input_id)) seeds.push_back(seed);
      }
      EXPECT_TRUE(std::ranges::is_permutation(seeds, list(arange(kNodes))));
    }
  }
}

TEST_P(Sampling, DependsOnTheSeedAlone) {
  const auto edges_of = [](const Data& graph, uint64_t seed, int workers) {
    std::vector<Indices> drawn;
    for (const SampledBatch& batch : NeighborLoader(graph, {.num_neighbors = {2, 2},
                                                           .batch_size = 8,
                                                           .shuffle = true,
                                                           .seed = seed,
                                                           .num_workers = workers,
                                                           .device = device()})) {
      EXPECT_EQ(batch.x.device(), device());
      drawn.push_back(list(batch.e_id));
    }
    return drawn;
  };
  const Data graph = random_graph();
  Data features_on_host = graph;
  features_on_host.edge_index = graph.edge_index.to(device());
  EXPECT_EQ(edges_of(features_on_host, 1, 3), edges_of(graph, 1, 0));
  EXPECT_NE(edges_of(graph, 2, 0), edges_of(graph, 1, 0));
}

// A GPU works with room to spare: by the fan-outs, or past 2^22 and with -1 by a count that it
// reads.
TEST_P(Sampling, GivesTheBatchesOfTheCpuWhateverRoomTheyHave) {
  const auto batches_of = [](const Data& graph, const Indices& fanouts) {
    std::vector<Indices> lists;
    const auto add = [&](const SampledBatch& batch) {
      lists.insert(lists.end(), {list(batch.n_id), list(batch.e_id), batch.num_sampled_nodes,
                                 batch.num_sampled_edges, list(batch.edge_index.to_tensor())});
    };
    const Tensor seeds = tensor({0, 39, 0, 7, 7, 36, 37, 38});
    for (const SampledBatch& batch :
         NeighborLoader(graph, {fanouts, seeds, /*batch_size=*/5, false, false, false, 3})) {
      add(batch);
    }
    for (const SampledBatch& batch : LinkNeighborLoader(
             graph, {.num_neighbors = fanouts, .batch_size = 150, .seed = 3, .num_workers = 0})) {
      add(batch);
      lists.push_back(list(batch.edge_label_index));
    }
    return lists;
  };
  const Data graph = random_graph();
  for (const Indices& fanouts : {Indices{2, 2, 2}, {40, 1}, {1, 1 << 30}, {-1, 2}, {2, 0, 2}}) {
    EXPECT_EQ(batches_of(graph.to(device()), fanouts), batches_of(graph, fanouts));
  }
}

TEST_P(Sampling, ChecksALayersEdgesOnceTheBatchIsChanged) {
  const SampledBatch batch =
      *NeighborLoader(random_graph().to(device()), {{3, 3}, tensor({0, 1}), 2}).begin();
  const int64_t first_hop = batch.num_sampled_edges[0];
  for (const SampledBatch& moved : {batch, batch.to(Device::cpu())}) {
    EXPECT_EQ(list(moved.layer_edges(1).to_tensor()),
              list(batch.edge_index.to_tensor().slice(1, 0, first_hop)));
  }
  SampledBatch changed = batch;
  changed.edge_index = batch.edge_index.reversed();
  EXPECT_REFUSED(changed.layer_edges(1), "outside");
  changed = batch;
  changed.num_sampled_nodes[1] = 0;
  EXPECT_REFUSED(changed.layer_edges(1), "outside");
  changed.num_sampled_nodes.clear();
  EXPECT_REFUSED(changed.layer_edges(1), "num_sampled_nodes");
}

// A repeated seed draws afresh. The fan-outs take Floyd's method and the walk.
TEST_P(Sampling, IsUniform) {
  constexpr int64_t kDraws = 400;
  for (const auto& [degree, fanout] : {std::pair<int64_t, int64_t>(7, 3), {400, 300}}) {
    const Data star{.edge_index = EdgeIndex(zeros({2, degree}, DType::Int64, device()), 1)};
    for (const bool replace : {false, true}) {
      NeighborLoader loader(star, {.num_neighbors = {fanout},
                                   .input_nodes = zeros({kDraws}, DType::Int64),
                                   .batch_size = kDraws,
                                   .replace = replace,
                                   .seed = 1});
      std::vector<double> counts(degree);
      for (const int64_t edge : list(loader.begin()->e_id)) ++counts[edge];
      const double share = static_cast<double>(fanout) / static_cast<double>(degree);
      const double deviation = std::sqrt(kDraws * share * (replace ? 1 : 1 - share));
      for (const double count : counts) EXPECT_NEAR(count, kDraws * share, 4.5 * deviation);
    }
  }
}

TEST_P(Sampling, BatchesLinksWithNegatives) {
  const Data graph = random_graph();
  const Tensor links = tensor({{1, 2, 39}, {2, 2, 5}});
  LinkNeighborLoader loader(graph.to(device()), {.num_neighbors = {2},
                                                 .edge_label_index = links,
                                                 .edge_label = tensor({0, 1, 0}),
                                                 .neg_sampling_ratio = 1.5,
                                                 .batch_size = 3});
  const SampledBatch batch = *loader.begin();
  expect_right_sample(graph, batch, {2}, false);
  EXPECT_TRUE(has_values(batch.edge_label, {1, 2, 1, 0, 0, 0, 0, 0}));
  EXPECT_EQ(batch.edge_label_index.shape(), (Shape{2, 8}));
  EXPECT_EQ(list(batch.n_id[batch.edge_label_index.slice(1, 0, 3).reshape({6})]), list(links));
  LinkNeighborLoader all(graph.to(device()), {.num_neighbors = {1}, .batch_size = 2});
  EXPECT_EQ(all.size(), kEdges / 2);
  EXPECT_TRUE(has_values(all.begin()->edge_label, {1, 1}));
}

TEST_P(Sampling, RefusesWhatItCannotSample) {
  const Data graph = random_graph().to(device());
  EXPECT_REFUSED(NeighborLoader(graph, {}), "num_neighbors");
  EXPECT_REFUSED(NeighborLoader(graph, {.num_neighbors = {-2}}), "-1 for all");
  EXPECT_REFUSED(NeighborLoader(graph, {{1}, tensor({kNodes})}), "outside [0, 40)");
  EXPECT_REFUSED(NeighborLoader(graph, {{1}, tensor({true})}), "40 nodes");
  EXPECT_REFUSED(NeighborLoader({.edge_index = graph.edge_index, .y = ones({1})}, {{1}}),
                 "40 nodes");
  EXPECT_REFUSED(LinkNeighborLoader(graph, {{1}, tensor({{0}, {40}})}), "(0, 40)");
  EXPECT_REFUSED(
      NeighborLoader(graph, {.num_neighbors = {INT32_MAX}, .batch_size = 8, .replace = true})
          .begin(),
      "limit");
  NeighborLoader none(graph, {{1}, zeros({kNodes}, DType::Bool)});
  EXPECT_TRUE(none.begin() == none.end());
}

GNN_SUITE_ON_ALL_TARGETS(SampledModels);

TEST_P(SampledModels, EqualTheFullBatchWithAllNeighbours) {
  const Data graph = random_graph().to(device()).to(dtype());
  SAGEConv first(3, 4), second(4, 2);
  for (SAGEConv* conv : {&first, &second}) {
    conv->to(device());
    conv->to(dtype());
  }
  const auto whole = [&](const Data& data) {
    return second(relu(first(data.x, data.edge_index)), data.edge_index);
  };
  const auto layer = [&](int i, const Tensor& x, const EdgeIndex& edges) {
    const FeaturePair pair{x, x.slice(0, 0, edges.num_targets())};
    return i == 0 ? relu(first(pair, edges)) : second(pair, edges);
  };
  const Tensor expected = whole(graph);
  const Tensor seeds = indices({7, 0, 39, 7, 12});
  for (const SampledBatch& batch : NeighborLoader(graph, {{-1, -1}, seeds, 4})) {
    const Array rows(expected[seeds[batch.input_id]]);
    EXPECT_TRUE(is_close(whole(batch).slice(0, 0, batch.batch_size), rows));
    EXPECT_TRUE(
        is_close(layer(1, layer(0, batch.x, batch.layer_edges(0)), batch.layer_edges(1)), rows));
  }
  // The hub has more edges than a GPU's usual chunk.
  const SampledBatch wide = *NeighborLoader(graph, {{kEdges, kEdges}, seeds, 5}).begin();
  EXPECT_TRUE(is_close(layer(1, layer(0, wide.x, wide.layer_edges(0)), wide.layer_edges(1)),
                       Array(expected[seeds])));
  Data features_on_host = graph;
  features_on_host.x = graph.x.to(Device::cpu());
  const auto on_batch = [&](int i, const SampledBatch& batch) {
    return layer(i, batch.x, batch.layer_edges(0));
  };
  const Tensor out = infer_layerwise(features_on_host, 2, on_batch, {.batch_size = 16});
  EXPECT_TRUE(is_close(out, Array(expected)));
  EXPECT_EQ(out.device(), Device::cpu());
}

// These look beyond a node's incoming edges: for the senders' degrees, and for further hops. A few
// nodes of the short path and their senders are all of it.
TEST_P(Sampling, GivesInferLayerwiseTheHopsThatALayerNeeds) {
  const Tensor ends = tensor({0, 1, 1, 2, 2, 3, 1, 0, 2, 1, 3, 2}).reshape({2, 6});
  const Data path{randn({4, 3}), EdgeIndex(ends, 4)};
  for (const auto& [graph, batch_size] :
       {std::pair(random_graph().to(device()), 7), std::pair(path.to(device()), 1)}) {
    for (const GraphLayer& conv :
         {GraphLayer(std::make_shared<GCNConv>(3, 2)),
          GraphLayer(std::make_shared<SGConv>(3, 2, SGConvOptions{.K = 2}))}) {
      conv.module()->to(device());
      const auto whole = [&](int, const SampledBatch& batch) {
        return conv(batch.x, batch.edge_index);
      };
      EXPECT_TRUE(is_close(infer_layerwise(graph, 1, whole, {.batch_size = batch_size}),
                           Array(conv(graph.x, graph.edge_index))));
    }
  }
}

}  // namespace
}  // namespace gnn::test
