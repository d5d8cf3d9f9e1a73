#include <gnn/data/link_split.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/undirected.h>

#include <array>

#include "tests/data/typed_graphs.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(LinkSplits);

Pairs links_of(const LinkData& part, bool are_real = true) {
  const Pairs all = pairs_in(part.edge_label_index);
  const std::vector<double> labels = part.edge_label.to_vector<double>();
  Pairs links;
  for (size_t i = 0; i < all.size(); ++i) {
    if ((labels[i] != 0) == are_real) links.push_back(all[i]);
  }
  return links;
}

int64_t count_among(const Pairs& links, const EdgeIndex& edges) {
  const std::set<Pair> known = set_of(pairs_in(edges));
  return std::ranges::count_if(links, [&](const Pair& link) { return known.contains(link); });
}

/// No link of a part is an edge of that part or an earlier one.
void expect_no_leak(const std::array<const LinkData*, 3>& parts,
                    const std::array<EdgeIndex, 3>& messages, bool is_disjoint) {
  for (size_t held_out = is_disjoint ? 0 : 1; held_out < 3; ++held_out) {
    EXPECT_FALSE(links_of(*parts[held_out]).empty());
    for (size_t earlier = 0; earlier <= held_out; ++earlier)
      EXPECT_EQ(count_among(links_of(*parts[held_out]), messages[earlier]), 0);
  }
}

Data tangled_graph(uint64_t seed) {
  Cases cases(seed);
  Data graph{.y = arange(14)};
  add_random_edges(graph, 14, 14, 90, cases);
  return graph;
}

TEST_P(LinkSplits, KeepHeldOutLinksFromTheMessagesInBothDirections) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const bool is_symmetric = seed % 2 == 0, is_disjoint = seed / 2 % 2 == 0;
    Data graph = tangled_graph(seed);
    if (is_symmetric) {
      const auto [edges, times] = to_undirected(graph.edge_index, graph.edge("time"), Reduce::Min);
      graph = {.edge_index = edges};
      graph.edge("time") = times;
      graph.edge("id") = arange(edges.num_edges());
    }
    const LinkSplitOptions options{.disjoint_train_ratio = is_disjoint ? 0.3 : 0, .seed = seed};
    const auto [train, val, test] = seed < 4 ? random_link_split(graph.to(device()), options)
                                             : temporal_link_split(graph.to(device()), options);
    const std::array parts{&train, &val, &test};
    expect_no_leak(parts, {train.edge_index, val.edge_index, test.edge_index}, is_disjoint);
    expect_no_leak(
        parts, {train.edge_index.reversed(), val.edge_index.reversed(), test.edge_index.reversed()},
        is_disjoint);
    const Pairs whole = pairs_in(graph.edge_index);
    for (const LinkData* part : parts) {
      EXPECT_EQ(is_undirected(part->edge_index), is_symmetric);
      const Pairs links = links_of(*part), negatives = links_of(*part, false);
      EXPECT_EQ(count_among(links, graph.edge_index), links.size());
      EXPECT_EQ(negatives.size(), links.size());
      EXPECT_EQ(count_among(negatives, graph.edge_index), 0);
      for (const auto& [source, target] : links) EXPECT_TRUE(!is_symmetric || source <= target);
      const Pairs edges = pairs_in(part->edge_index);
      const Indices ids = longs(part->edge("id"));
      for (size_t e = 0; e < edges.size(); ++e) EXPECT_EQ(edges[e], whole[ids[e]]);
    }
    EXPECT_EQ(count_among(links_of(train), val.edge_index), links_of(train).size());
    EXPECT_EQ(count_among(links_of(val), test.edge_index), links_of(val).size());
  }
}

TEST_P(LinkSplits, SplitARelationWithItsReverses) {
  const EdgeType sold{"item", "sold_to", "user"}, shown{"item", "shown_to", "user"};
  for (uint64_t seed = 0; seed < 4; ++seed) {
    HeteroData shop = random_shop(seed);
    const std::set<Pair> turned = set_of(pairs_in(shop[kBought].edge_index));
    shop[sold].edge_index = edges_of({turned.rbegin(), turned.rend()}, 12, 12);
    shop[shown].edge_index = edges_of({std::next(turned.begin()), turned.end()}, 12, 12);
    const bool is_disjoint = seed % 2 == 0;
    const LinkSplitOptions options{
        .disjoint_train_ratio = is_disjoint ? 0.3 : 0, .rev_edge_type = shown, .seed = seed};
    const auto [train, val, test] = seed < 2
                                        ? random_link_split(shop.to(device()), kBuys, options)
                                        : temporal_link_split(shop.to(device()), kBuys, options);
    const std::array<const LinkData*, 3> parts{&train[kBuys], &val[kBuys], &test[kBuys]};
    expect_no_leak(parts, {parts[0]->edge_index, parts[1]->edge_index, parts[2]->edge_index},
                   is_disjoint);
    for (const EdgeType& reverse : {kBought, sold, shown}) {
      expect_no_leak(parts,
                     {train[reverse].edge_index.reversed(), val[reverse].edge_index.reversed(),
                      test[reverse].edge_index.reversed()},
                     is_disjoint);
    }
    for (const HeteroData* part : {&train, &val, &test}) {
      part->validate();
      EXPECT_EQ(pairs_in((*part)[kBought].edge_index.reversed()),
                pairs_in((*part)[kBuys].edge_index));
      EXPECT_EQ(longs((*part)[kBought].edge("id")), longs((*part)[kBuys].edge("id")));
      if (seed >= 2) continue;
      EXPECT_EQ(set_of(pairs_in((*part)[sold].edge_index)),
                set_of(pairs_in((*part)[kBought].edge_index)));
      EXPECT_EQ((*part)[kKnows].num_edges(), 30);
    }
  }
}

/// User i % 10 rates item i at the time i, with i % 5 stars.
HeteroData hundred_ratings() {
  Pairs pairs;
  for (int64_t i = 0; i < 100; ++i) pairs.emplace_back(i % 10, i);
  HeteroData shop;
  shop[kBuys].edge_index = edges_of(pairs, 10, 100);
  shop[kBuys].edge("time") = arange(100);
  shop[kBuys].edge("stars") = remainder(arange(100), 5);
  return shop;
}

TEST_P(LinkSplits, HaveTheSizesLabelsAndNegativesAskedFor) {
  const HeteroData shop = hundred_ratings().to(device());
  const auto [train, val, test] = random_link_split(shop, kBuys,
                                                    {.num_val = 0.29,
                                                     .num_test = 11,
                                                     .key = "stars",
                                                     .neg_sampling_ratio = 2,
                                                     .add_negative_train_samples = false,
                                                     .same_source = true,
                                                     .disjoint_train_ratio = 0.25});
  EXPECT_EQ((Indices{train[kBuys].num_edges(), val[kBuys].num_edges(), test[kBuys].num_edges()}),
            (Indices{45, 60, 89}));
  EXPECT_EQ(train[kBuys].edge_label.numel(), 15);
  EXPECT_EQ(val[kBuys].edge_label.numel(), 87);
  const Pairs pairs = pairs_in(test[kBuys].edge_label_index);
  const Indices labels = longs(test[kBuys].edge_label);
  ASSERT_EQ(pairs.size(), 33);
  for (size_t i = 0; i < pairs.size(); ++i) {
    EXPECT_EQ(labels[i], i < 11 ? pairs[i].second % 5 + 1 : 0);
    EXPECT_EQ(pairs[i].first, pairs[i % 11].first);
    EXPECT_EQ(pairs[i].first == pairs[i].second % 10, i < 11);
  }
  const EdgeStore rated =
      random_link_split(shop, kBuys, {.key = "stars", .neg_sampling_ratio = 0}).test[kBuys];
  EXPECT_EQ(longs(rated.edge_label), longs(remainder(rated.edge_label_index[1], 5)));
}

TEST_P(LinkSplits, DependOnTheSeedAlone) {
  const auto held_out = [](const Data& graph, std::optional<uint64_t> seed) {
    return pairs_in(random_link_split(graph, {.seed = seed}).test.edge_label_index);
  };
  const Data graph = tangled_graph(1);
  EXPECT_EQ(held_out(graph.to(device()), 1), held_out(graph, 1));
  EXPECT_NE(held_out(graph, 2), held_out(graph, 1));
  manual_seed(3);
  const Pairs first = held_out(graph, {});
  EXPECT_NE(held_out(graph, {}), first);
  manual_seed(3);
  EXPECT_EQ(held_out(graph, {}), first);
}

TEST_P(LinkSplits, CutEveryRelationAtTheSameTimes) {
  HeteroData shop = hundred_ratings();
  shop[kKnows].edge_index = edges_of({{0, 1}, {1, 2}, {2, 3}}, 10, 10);
  shop[kKnows].edge("time") = tensor({69.5, 70.0, 80.0});
  shop[kMakes].edge_index = edges_of({{0, 5}, {0, 75}, {0, 95}}, 1, 100);
  shop["item"].time = arange(100);
  shop = shop.to(device());
  for (const auto& [train, val, test] :
       {temporal_link_split(shop, kBuys),
        temporal_link_split(shop, kBuys, {.num_val = 1, .num_test = 1},
                            {.val_time = 70, .test_time = 79.5})}) {
    EXPECT_EQ(longs(train[kBuys].edge("time")), longs(arange(70)));
    EXPECT_EQ(longs(test[kBuys].edge("time")), longs(arange(80)));
    EXPECT_EQ(longs(val[kBuys].edge_label_time), longs(remainder(arange(20), 10) + 70));
    EXPECT_EQ(longs(test[kBuys].edge_label_index[1].slice(0, 0, 20)), longs(arange(80, 100)));
    for (const EdgeType& other : {kKnows, kMakes}) {
      EXPECT_EQ(
          (Indices{train[other].num_edges(), val[other].num_edges(), test[other].num_edges()}),
          (Indices{1, 1, 2}));
    }
  }
}

TEST_P(LinkSplits, KeepTiesTogetherAndAskForNoPairTwice) {
  Data graph{.edge_index = edges_of({{0, 1}, {1, 2}, {2, 3}, {3, 4}, {1, 0}}, 5, 5)};
  graph.edge("time") = tensor({1, 2, 3, 3, 4});
  const LinkData test = temporal_link_split(graph.to(device()),
                                            {.num_val = 1, .num_test = 1, .neg_sampling_ratio = 0})
                            .test;
  EXPECT_EQ(links_of(test), (Pairs{{2, 3}, {3, 4}}));
  EXPECT_EQ(pairs_in(test.edge_index), (Pairs{{0, 1}, {1, 2}}));
}

TEST_P(LinkSplits, RefuseWhatCannotBeSplit) {
  Data graph = tangled_graph(1).to(device());
  const HeteroData shop = random_shop().to(device());
  EXPECT_REFUSED(random_link_split({}), "no edge");
  EXPECT_REFUSED(random_link_split(graph, {.num_val = 1.5}), "num_val", "1.5");
  EXPECT_REFUSED(random_link_split(graph, {.num_test = 500}), "none of the");
  EXPECT_REFUSED(random_link_split(graph, {.is_undirected = true}), "to_undirected");
  EXPECT_REFUSED(random_link_split(graph, {.key = "tim"}), "edge.time");
  EXPECT_REFUSED(random_link_split(graph, {.disjoint_train_ratio = 500}), "carry messages");
  EXPECT_REFUSED(random_link_split(shop, kBuys, {.rev_edge_type = kKnows}), "rev_edge_type");
  EXPECT_REFUSED(random_link_split(shop, {"user", "sells", "item"}), "no relation");
  EXPECT_REFUSED(temporal_link_split(graph, {}, {.time_attr = "day"}), "'day'");
  EXPECT_REFUSED(temporal_link_split(graph, {}, {.val_time = 9, .test_time = 5}), "would begin");
  graph.edge("time") = ones({90});
  EXPECT_REFUSED(temporal_link_split(graph), "no link is left for training");
  EXPECT_REFUSED(random_link_split({.edge_index = edges_of({{0, 1}, {1, 0}}, 2, 2)}), "complete");
}

}  // namespace
}  // namespace gnn::test::typed
