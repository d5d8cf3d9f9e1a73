#include <gnn/data/link_split.h>
#include <gnn/data/neighbor_loader.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "tests/data/typed_graphs.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(TypedSampling);

/// What a batch should have been sampled by.
struct Rules {
  Indices fanouts;
  std::map<EdgeType, Indices> fanouts_of = {};
  bool replace = false, takes_last = false;
  /// Of each group, if it is sampled by time.
  Indices times = {};
  /// Of each group, with the relations that hold it and its reverse.
  Pairs links = {};
  EdgeType forward = {}, backward = {};
};

/// When each edge and its source both exist.
Indices visible_from(const HeteroData& graph, const EdgeType& type) {
  const Indices sources = longs(graph[type].edge_index.source());
  if (sources.empty()) return {};
  Indices times = graph[type].has(Owner::Edge, "time") ? longs(graph[type].edge("time"))
                                                       : Indices(sources.size(), INT64_MIN);
  if (!graph[type.source].time.defined()) return times;
  const Indices born = longs(graph[type.source].time);
  for (size_t e = 0; e < times.size(); ++e) times[e] = std::max(times[e], born[sources[e]]);
  return times;
}

Indices groups_in(const NodeStore& nodes) {
  return nodes.batch.defined() ? longs(nodes.batch) : Indices(nodes.num_nodes());
}

/// Each node of each hop drew as many as it should, from just the edges that it may see.
void expect_right_edges(const HeteroData& graph, const HeteroData& batch, const EdgeType& type,
                        const Rules& rules) {
  const Indices& fanouts =
      rules.fanouts_of.contains(type) ? rules.fanouts_of.at(type) : rules.fanouts;
  const Pairs whole = pairs_in(graph[type].edge_index), ends = pairs_in(batch[type].edge_index);
  const Indices since = visible_from(graph, type), ids = longs(batch[type].e_id);
  const NodeStore &from = batch[type.source], &to = batch[type.target];
  const Indices sources = longs(from.n_id), targets = longs(to.n_id);
  const Indices source_groups = groups_in(from), groups = groups_in(to);
  std::vector<Indices> drawn(targets.size());
  for (size_t e = 0; e < ids.size(); ++e) {
    ASSERT_EQ(Pair(sources[ends[e].first], targets[ends[e].second]), whole[ids[e]]);
    EXPECT_EQ(source_groups[ends[e].first], groups[ends[e].second]);
    drawn[ends[e].second].push_back(ids[e]);
  }
  for (int64_t node = 0, hop = 0; hop <= std::ssize(fanouts); ++hop) {
    const int64_t fanout = hop < std::ssize(fanouts) ? fanouts[hop] : 0;
    int64_t total = 0;
    for (int64_t i = 0; i < to.num_sampled_nodes[hop]; ++i, ++node) {
      const Pair link = rules.links.empty() ? Pair(-1, -1) : rules.links[groups[node]];
      Indices visible;
      for (int64_t e = 0; e < std::ssize(whole); ++e) {
        const bool is_own = (type == rules.forward && whole[e] == link) ||
                            (type == rules.backward && whole[e] == Pair(link.second, link.first));
        const bool is_past = rules.times.empty() || since[e] <= rules.times[groups[node]];
        if (whole[e].second == targets[node] && is_past && !is_own) visible.push_back(e);
      }
      const int64_t degree = std::ssize(visible);
      const int64_t due = fanout < 0                    ? degree
                          : rules.replace && degree > 0 ? fanout
                                                        : std::min(degree, fanout);
      if (rules.takes_last) {
        std::ranges::sort(visible, {}, [&](int64_t e) { return std::pair(since[e], e); });
        visible.erase(visible.begin(), visible.end() - due);
      }
      const Indices& own = drawn[node];
      EXPECT_EQ(own.size(), due);
      EXPECT_TRUE(rules.replace || std::set(own.begin(), own.end()).size() == own.size());
      for (const int64_t e : own) EXPECT_EQ(std::ranges::count(visible, e), 1);
      total += due;
    }
    EXPECT_EQ(hop < std::ssize(fanouts) ? batch[type].num_sampled_edges[hop] : 0, total);
  }
  if (whole.empty()) return;
  EXPECT_EQ(longs(batch[type].edge("id")), ids);
}

void expect_right_batch(const HeteroData& graph, const HeteroData& batch, const Rules& rules) {
  batch.validate();
  ASSERT_EQ(batch.edge_types(), graph.edge_types());
  for (const std::string& type : graph.node_types()) {
    const Indices nodes = longs(batch[type].n_id), groups = groups_in(batch[type]);
    std::set<Pair> distinct;
    for (size_t i = 0; i < nodes.size(); ++i) distinct.emplace(groups[i], nodes[i]);
    EXPECT_EQ(distinct.size(), nodes.size());
    std::set<int64_t> reached;
    for (int64_t i = 0; i < batch[type].batch_size; ++i) reached.insert(i);
    for (const auto& [relation, edges] : batch.edge_index_dict()) {
      if (relation.source != type) continue;
      for (const int64_t source : longs(edges.source())) reached.insert(source);
    }
    EXPECT_EQ(reached.size(), nodes.size());
    if (!graph[type].x.defined()) continue;
    EXPECT_TRUE(has_same_bits(batch[type].x, Tensor(graph[type].x)[tensor(nodes)]));
  }
  for (const EdgeType& type : graph.edge_types()) expect_right_edges(graph, batch, type, rules);
}

Pairs whole_links(const HeteroData& batch, const EdgeType& type) {
  const Indices sources = longs(batch[type.source].n_id), targets = longs(batch[type.target].n_id);
  Pairs links = pairs_in(batch[type].edge_label_index);
  for (auto& [source, target] : links)
    std::tie(source, target) = Pair(sources[source], targets[target]);
  return links;
}

TEST_P(TypedSampling, DrawsEachRelationsOwnFanOut) {
  const HeteroData shop = random_shop();
  for (const Rules& rules : {Rules{{2, 2}}, Rules{{-1, 1, 3}, {{kKnows, {0, 5, -1}}}},
                             Rules{{3, 0}, {{kMakes, {1, 4}}}, true}}) {
    Indices seeds;
    for (const HeteroData& batch :
         NeighborLoader(shop.to(device()), {.num_neighbors = rules.fanouts,
                                           .batch_size = 7,
                                           .shuffle = true,
                                           .replace = rules.replace,
                                           .input_type = "item",
                                           .num_neighbors_of = rules.fanouts_of})) {
      expect_right_batch(shop, batch, rules);
      const NodeStore& items = batch["item"];
      EXPECT_EQ(batch["user"].batch_size, 0);
      EXPECT_EQ(longs(batch["user"].y), longs(batch["user"].n_id));
      EXPECT_EQ(longs(items.n_id.slice(0, 0, items.batch_size)), longs(items.input_id));
      for (const int64_t seed : longs(items.input_id)) seeds.push_back(seed);
    }
    EXPECT_TRUE(std::ranges::is_permutation(seeds, longs(arange(12))));
  }
}

TEST_P(TypedSampling, ShowsNoSeedItsFuture) {
  const Tensor seeds = tensor({3, 0, 3, 7, 0, 11}), times = tensor({19, 4, 9, -1, 12, 15});
  uint64_t seed = 0;
  for (Rules rules : {Rules{{-1, -1, -1}}, Rules{{2, 3}}, Rules{{2, 2}, {}, true},
                      Rules{{2, 1}, {}, false, true}}) {
    const HeteroData shop = random_shop(++seed);
    const auto strategy = rules.takes_last ? TemporalStrategy::Last : TemporalStrategy::Uniform;
    // Times of either kind compare with the graph's integers.
    for (const SampledBatch& batch : NeighborLoader(
             shop.to(device()), {.num_neighbors = rules.fanouts,
                                .input_nodes = seeds,
                                .batch_size = 4,
                                .replace = rules.replace,
                                .input_type = "user",
                                .input_time = seed % 2 == 0 ? times : times.to(DType::Float32),
                                .temporal_strategy = strategy})) {
      rules.times = longs(times[batch.input_id.to(Device::cpu())]);
      expect_right_batch(shop, batch, rules);
    }
  }
}

TEST_P(TypedSampling, ShowsNoLinkItselfOrItsReverse) {
  uint64_t seed = 0;
  for (const auto& [forward, backward] : {std::pair(kBuys, kBought), {kKnows, kKnows}}) {
    for (Rules rules : {Rules{{-1, -1}}, Rules{{2, 1}}}) {
      for (const bool by_time : {true, false}) {
        const HeteroData shop = random_shop(++seed);
        const Pairs all = pairs_in(shop[forward].edge_index);
        const Indices all_times = longs(shop[forward].edge("time"));
        const SampledBatch batch =
            *LinkNeighborLoader(shop.to(device()), {.num_neighbors = rules.fanouts,
                                                    .neg_sampling_ratio = 0.25,
                                                    .batch_size = 12,
                                                    .edge_type = forward,
                                                    .disjoint = true,
                                                    .time_attr = by_time ? "time" : ""})
                 .begin();
        rules.links = whole_links(batch, forward);
        rules.times = by_time ? longs(batch[forward].edge_label_time) : Indices();
        std::tie(rules.forward, rules.backward) = std::pair(forward, backward);
        ASSERT_EQ(rules.links.size(), 15);
        EXPECT_TRUE(std::equal(all.begin(), all.begin() + 12, rules.links.begin()));
        for (size_t i = 0; i < rules.times.size(); ++i)
          EXPECT_EQ(rules.times[i], all_times[i % 12]);
        expect_right_batch(shop, batch, rules);
      }
    }
  }
}

// Past 2^53, where float64 no longer tells neighbouring times apart.
TEST_P(TypedSampling, RespectsTimeInAPlainGraph) {
  constexpr int64_t kNow = int64_t{1} << 60;
  Data graph{.edge_index = edges_of({{1, 0}, {2, 0}, {3, 1}, {0, 1}, {4, 1}, {2, 1}}, 5, 5)};
  graph.time = tensor({0, 0, 1, -1, 0}) + kNow;
  const SampledBatch by_nodes =
      *NeighborLoader(graph.to(device()),
                      {.num_neighbors = {-1, -1}, .input_nodes = tensor({0}), .time_attr = "time"})
           .begin();
  EXPECT_TRUE(std::ranges::is_permutation(longs(by_nodes.e_id), Indices{0, 2, 3, 4}));
  EXPECT_TRUE(has_values(by_nodes.batch, {0, 0, 0, 0}));
  EXPECT_EQ(pairs_in(by_nodes.layer_edges(1)), (Pairs{{1, 0}}));
  graph.edge("time") = tensor({0, 0, 0, 0, 1, 0}) + kNow;
  const SampledBatch link =
      *LinkNeighborLoader(graph.to(device()), {.num_neighbors = {-1, -1}, .time_attr = "time"})
           .begin();
  EXPECT_EQ(longs(link.e_id), Indices{2});
  EXPECT_EQ(longs(link.edge_label_time), Indices{kNow});
}

TEST_P(TypedSampling, IsUniformOverWhatALinkMaySee) {
  constexpr int64_t kDraws = 600;
  Data graph{.edge_index =
                 edges_of({{1, 0}, {2, 0}, {1, 0}, {3, 0}, {4, 0}, {1, 0}, {2, 0}}, 5, 5)};
  graph.edge("time") = tensor({0, 1, 2, 3, 9, 9, 2});
  LinkNeighborLoader loader(graph.to(device()),
                            {.num_neighbors = {2},
                             .edge_label_index = tensor({{1}, {0}}).expand({2, kDraws}),
                             .batch_size = kDraws,
                             .seed = 1,
                             .edge_label_time = full({kDraws}, 5)});
  std::map<int64_t, double> counts;
  for (const int64_t edge : longs(loader.begin()->e_id)) ++counts[edge];
  EXPECT_EQ(counts.size(), 3);
  for (const int64_t edge : {1, 3, 6})
    EXPECT_NEAR(counts[edge], kDraws * 2.0 / 3, 4.5 * std::sqrt(kDraws * 2.0 / 9));
}

TEST_P(TypedSampling, DrawsNegativesBetweenTheTwoTypes) {
  const HeteroData shop = random_shop();
  for (const EdgeType& type : {kBuys, kMakes}) {
    for (const bool same_source : {false, true}) {
      const SampledBatch batch =
          *LinkNeighborLoader(shop.to(device()), {.num_neighbors = {1},
                                                  .neg_sampling_ratio = 40,
                                                  .batch_size = 10,
                                                  .seed = 2,
                                                  .edge_type = type,
                                                  .same_source = same_source})
               .begin();
      expect_right_batch(shop, batch, {{1}});
      const Pairs links = whole_links(batch, type);
      const std::set<Pair> known = set_of(pairs_in(shop[type].edge_index));
      const Indices labels = longs(batch[type].edge_label);
      ASSERT_EQ(links.size(), 410);
      for (size_t i = 0; i < links.size(); ++i) {
        EXPECT_EQ(known.contains(links[i]), i < 10);
        EXPECT_EQ(labels[i], i < 10);
        EXPECT_TRUE(!same_source || links[i].first == links[i % 10].first);
      }
      EXPECT_TRUE(std::any_of(links.begin() + 10, links.end(), [](const Pair& link) {
        return link.first == link.second;
      })) << "user 3 and item 3 are two nodes";
    }
  }
}

TEST_P(TypedSampling, TakesTheLinksOfASplit) {
  const HeteroData shop = random_shop().to(device());
  const HeteroData val = temporal_link_split(shop, kBuys, {.num_val = 0.2}).val;
  const LinkNeighborLoaderOptions options{
      .num_neighbors = {2}, .batch_size = 99, .edge_type = kBuys, .time_attr = "time"};
  const SampledBatch batch = *LinkNeighborLoader(val, options).begin();
  EXPECT_EQ(whole_links(batch, kBuys), pairs_in(val[kBuys].edge_label_index));
  EXPECT_TRUE(has_same_bits(batch[kBuys].edge_label, val[kBuys].edge_label));
  EXPECT_TRUE(has_same_bits(batch[kBuys].edge_label_time, val[kBuys].edge_label_time));
  const LinkData test = random_link_split(shop[kKnows]).test;
  EXPECT_TRUE(has_same_bits(
      LinkNeighborLoader(test, {.num_neighbors = {2}, .batch_size = 99}).begin()->edge_label,
      test.edge_label));
  EXPECT_REFUSED(LinkNeighborLoader(test, {.num_neighbors = {2}, .neg_sampling_ratio = 1}),
                 "negatives already");
}

TEST_P(TypedSampling, DependsOnTheSeedAlone) {
  const auto drawn = [](const HeteroData& graph, uint64_t seed, int workers) {
    std::vector<Indices> lists;
    for (const char* time_attr : {"", "time"}) {
      for (const HeteroData& batch : LinkNeighborLoader(graph, {.num_neighbors = {2, 2},
                                                               .neg_sampling_ratio = 1,
                                                               .batch_size = 25,
                                                               .shuffle = true,
                                                               .seed = seed,
                                                               .num_workers = workers,
                                                               .device = Device::cpu(),
                                                               .edge_type = kBuys,
                                                               .time_attr = time_attr})) {
        for (const auto& [type, edges] : batch.edge_index_dict())
          lists.insert(lists.end(), {longs(batch[type].e_id), longs(edges.to_tensor())});
        lists.push_back(longs(batch["item"].n_id));
      }
    }
    return lists;
  };
  const HeteroData shop = random_shop();
  EXPECT_EQ(drawn(shop.to(device()), 1, 2), drawn(shop, 1, 0));
  EXPECT_NE(drawn(shop, 2, 0), drawn(shop, 1, 0));
}

TEST_P(TypedSampling, RefusesWhatItCannotSample) {
  HeteroData shop = random_shop().to(device());
  const auto users = [&](NeighborLoaderOptions options) {
    options.input_type = "user";
    return NeighborLoader(shop, options);
  };
  EXPECT_REFUSED(NeighborLoader(shop, {{1}}), "input_type");
  EXPECT_REFUSED(NeighborLoader(shop, {.num_neighbors = {1}, .input_type = "usr"}), "'user'");
  EXPECT_REFUSED(NeighborLoader(shop[kKnows], {.num_neighbors = {1}, .input_type = "user"}),
                 "typed");
  EXPECT_REFUSED(LinkNeighborLoader(shop, {{1}}), "edge_type");
  EXPECT_REFUSED(users({.num_neighbors_of = {{kBuys, {1}}}}), "item__rev_buys__user");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .num_neighbors_of = {{kKnows, {1, 1}}}}),
                 "as many hops");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .num_neighbors_of = {{{"a", "b", "c"}, {1}}}}),
                 "a__b__c");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .time_attr = "time"}), "input_time");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .input_time = ones({3})}), "12 times");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .input_time = full({12}, NAN)}), "NaN");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .time_attr = "day", .input_time = ones({12})}),
                 "'day'");
  EXPECT_REFUSED(users({.num_neighbors = {1}, .temporal_strategy = TemporalStrategy::Last}),
                 "time_attr");
  EXPECT_REFUSED(LinkNeighborLoader(shop, {.num_neighbors = {1},
                                           .edge_label_index = tensor({{0}, {1}}),
                                           .edge_type = kBuys,
                                           .time_attr = "time"}),
                 "edge_label_time");
  EXPECT_REFUSED(NeighborLoader(shop[kKnows], {{1}}).begin()->x_dict(), "plain graph");
  shop[kBought].edge("time") = {};
  EXPECT_REFUSED(users({.num_neighbors = {1}, .input_time = ones({12})}), "rev_buys",
                 "its reverse");
  EXPECT_REFUSED(temporal_link_split(shop, kKnows), "rev_buys", "its reverse");
  shop[kMakes] = {{{.edge_index = edges_of({}, 4, 11)}}};
  EXPECT_REFUSED(users({{1}}), "11 targets");
}

GNN_SUITE_ON_ALL_TARGETS(TypedSampledModels);

// No ghost exists, no edge haunts, and no message reaches a maker.
TEST_P(TypedSampledModels, EqualTheFullBatchWithAllNeighbours) {
  HeteroData shop = random_shop();
  Cases cases;
  for (const auto& [type, count] : shop.num_nodes_dict())
    shop[type].x = cases.array({count, 2}).to_tensor();
  shop = shop.to(device()).to(dtype());
  SAGEConv conv(2, 2);
  conv.to(device());
  conv.to(dtype());
  const auto model = [&](const HeteroData& graph) {
    TensorDict h = graph.x_dict();
    for (int layer = 0; layer < 2; ++layer) {
      TensorDict next = h;
      for (const auto& [type, edges] : graph.edge_index_dict())
        next[type.target] += relu(conv(FeaturePair{h[type.source], h[type.target]}, edges));
      h = next;
    }
    return h["user"];
  };
  const Tensor seeds = indices({7, 0, 7, 11});
  for (const bool disjoint : {false, true}) {
    const SampledBatch batch = *NeighborLoader(shop, {.num_neighbors = {-1, -1},
                                                      .input_nodes = seeds,
                                                      .batch_size = 4,
                                                      .input_type = "user",
                                                      .disjoint = disjoint})
                                    .begin();
    const Tensor out = model(batch).slice(0, 0, batch.batch_size);
    EXPECT_TRUE(is_close(out, Array(model(shop)[seeds])));
    sum(out).backward();
  }
  for (const double value : conv.parameters()[0].grad().to_vector<double>())
    EXPECT_TRUE(std::isfinite(value));
}

}  // namespace
}  // namespace gnn::test::typed
