#include <gnn/data/hetero_batch.h>

#include <cmath>

#include "tests/data/typed_graphs.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(TypedGraphs);

void expect_same_graph(const HeteroData& actual, const HeteroData& expected) {
  for (const std::string& type : expected.node_types()) {
    EXPECT_EQ(actual.num_nodes(type), expected.num_nodes(type));
    if (!expected[type].x.defined()) continue;
    EXPECT_TRUE(has_same_bits(actual[type].x, expected[type].x));
  }
  for (const EdgeType& type : expected.edge_types()) {
    EXPECT_EQ(pairs_in(actual[type].edge_index), pairs_in(expected[type].edge_index));
    if (expected[type].num_edges() == 0) continue;
    EXPECT_EQ(longs(actual[type].edge("time")), longs(expected[type].edge("time")));
  }
}

TEST_P(TypedGraphs, KnowTheirTypesAndCounts) {
  HeteroData shop = random_shop().to(device());
  EXPECT_EQ(shop.node_types(), (std::vector<std::string>{"user", "item", "maker", "ghost"}));
  EXPECT_EQ(shop.edge_types(), (std::vector{kBuys, kBought, kKnows, kMakes, kHaunts}));
  EXPECT_EQ(shop.num_nodes("maker"), 4);
  EXPECT_EQ(shop.num_nodes(), 28);
  EXPECT_EQ(shop.num_edges(), 162);
  EXPECT_EQ(shop.x_dict().size(), 2);
  EXPECT_EQ(shop.edge_index_dict().at(kMakes).device(), device());
  EXPECT_TRUE(shop[kBought].edge_index.adjacency().is_same(shop[kBuys].edge_index.adjacency().t()));
  shop.validate();
  shop.erase(shop.node_types()[1]);
  EXPECT_EQ(shop.edge_types(), (std::vector{kKnows, kHaunts}));
}

TEST_P(TypedGraphs, NameWhatIsWrong) {
  const HeteroData shop = random_shop().to(device());
  EXPECT_REFUSED(shop["usr"], "no node type 'usr'", "did you mean 'user'");
  EXPECT_REFUSED((shop[{"user", "buy", "item"}]), "user__buys__item");
  EXPECT_REFUSED(shop["maker"].num_nodes(), "set_num_nodes");
  const auto changed = [&](const std::function<void(HeteroData&)>& change) {
    HeteroData copy = shop;
    change(copy);
    copy.validate();
  };
  EXPECT_REFUSED(changed([](HeteroData& data) { data["usr"]; }), "'usr'", "check its name");
  EXPECT_REFUSED(changed([](HeteroData& data) { data["item"].set_num_nodes(5); }), "'item'", "12");
  EXPECT_REFUSED(changed([](HeteroData& data) {
                   data["maker"].x = ones({5, 1});
                 }),
                 "maker__makes__item", "4 sources", "5 nodes");
  EXPECT_REFUSED(changed([](HeteroData& data) { data["user"].y = ones({1}); }), "12 nodes");
  EXPECT_REFUSED(changed([](HeteroData& data) { data[kBuys].edge_attr = ones({3}); }), "60 edges");
  EXPECT_REFUSED(changed([](HeteroData& data) { data[kBuys].time = ones({60}); }),
                 "edge(\"name\")");
  EXPECT_REFUSED(changed([](HeteroData& data) { data[kBuys].edge_index = {}; }), "no edge_index");
}

TEST_P(TypedGraphs, KeepPositionsTimesAndLabelsInHalfPrecision) {
  HeteroData shop = random_shop();
  shop["user"].pos = full({12, 1}, 1000.3);
  shop[kBuys].edge("time") = full({60}, 1.7e9 + 1, DType::Float64);
  shop[kBuys].edge_attr = ones({60, 2});
  shop[kBuys].edge_label_index = tensor({{0}, {1}});
  shop[kBuys].edge_label = tensor({1000.3});
  shop.graph("cell") = tensor({1000.3});
  const HeteroData half = shop.to(device()).to(DType::Float16);
  EXPECT_EQ(half["user"].x.dtype(), DType::Float16);
  EXPECT_EQ(half[kBuys].edge_attr.dtype(), DType::Float16);
  EXPECT_EQ(half[kBuys].edge("time")[0].item<double>(), 1.7e9 + 1);
  for (const Tensor& kept : {half["user"].pos[0], half[kBuys].edge_label, half.graph("cell")}) {
    EXPECT_EQ(kept.item(), 1000.3F);
    EXPECT_EQ(kept.device(), device());
  }
}

TEST_P(TypedGraphs, GiveSubgraphsInWhichEachAttributeFollowsItsOwner) {
  HeteroData data;
  data["a"].node("n") = tensor({10, 11, 12});
  data["b"].set_num_nodes(3);
  const EdgeType ab{"a", "to", "b"};
  data[ab].edge_index = edges_of({{0, 0}, {2, 1}, {1, 2}}, 3, 3);
  data[ab].edge("e") = tensor({20, 21, 22});
  data[ab].edge_label_index = tensor({{1, 2}, {0, 2}});
  data[ab].edge_label = tensor({5, 6});
  const HeteroData part = data.to(device()).subgraph({{"a", tensor({2, 0})}});
  EXPECT_TRUE(has_values(part["a"].node("n"), {12, 10}));
  EXPECT_EQ(pairs_in(part[ab].edge_index), (Pairs{{1, 0}, {0, 1}}));
  EXPECT_TRUE(has_values(part[ab].edge("e"), {20, 21}));
  EXPECT_EQ(pairs_in(part[ab].edge_label_index), (Pairs{{0, 2}}));
  EXPECT_TRUE(has_values(part[ab].edge_label, {6}));
  const HeteroData fewer = data.to(device()).edge_subgraph({{ab, tensor({false, false, true})}});
  EXPECT_TRUE(has_values(fewer[ab].edge("e"), {22}));
  EXPECT_EQ(pairs_in(fewer[ab].edge_index), (Pairs{{1, 2}}));
  EXPECT_REFUSED(data.subgraph({{"a", tensor({1, 1})}}), "repeats");
}

TEST_P(TypedGraphs, BecomeOneGraph) {
  HeteroData data;
  const EdgeType ab{"a", "to", "b"}, ca{"c", "to", "a"};
  data["a"].x = tensor({{1.0, 2.0}, {3.0, 4.0}});
  data["b"].x = tensor({{5.0}});
  data["b"].y = tensor({7});
  data["b"].train_mask = tensor({true});
  data["b"].node("mass") = tensor({0.5});
  data[ab].edge_index = edges_of({{1, 0}}, 2, 1);
  data[ab].edge_weight = tensor({3.0});
  data[ca].edge_index = edges_of({{0, 1}, {0, 0}}, 1, 2);
  data.graph("energy") = tensor({9.0});
  const Data all = data.to(device()).to_homogeneous();
  EXPECT_TRUE(has_values(all.x, {1, 2, 3, 4, 5, 0, 0, 0}));
  EXPECT_EQ(pairs_in(all.edge_index), (Pairs{{1, 2}, {3, 1}, {3, 0}}));
  EXPECT_TRUE(has_values(all.node("node_type"), {0, 0, 1, 2}));
  EXPECT_TRUE(has_values(all.edge("edge_type"), {0, 1, 1}));
  EXPECT_TRUE(has_values(all.y, {-1, -1, 7, -1}));
  EXPECT_TRUE(has_values(all.train_mask, {0, 0, 1, 0}));
  EXPECT_TRUE(has_values(all.edge_weight, {3, 1, 1}));
  EXPECT_TRUE(is_close(all.node("mass"), Array({4}, {NAN, NAN, 0.5, NAN})));
  EXPECT_TRUE(has_values(all.graph("energy"), {9}));
  data["b"].x = SparseMatrix::from_dense(data["b"].x);
  EXPECT_TRUE(has_same_bits(data.to(device()).to_homogeneous().x.sparse().to_dense(), all.x));
  data["a"].node("mass") = ones({2, 2});
  EXPECT_REFUSED(data.to_homogeneous(), "node.mass", "'b'");
}

TEST_P(TypedGraphs, GainReverses) {
  const HeteroData shop = random_shop().to(device()), both = to_undirected(shop);
  const EdgeType made{"item", "rev_makes", "maker"};
  EXPECT_EQ(pairs_in(both[made].edge_index), pairs_in(shop[kMakes].edge_index.reversed()));
  EXPECT_EQ(longs(both[made].edge("time")), longs(shop[kMakes].edge("time")));
  EXPECT_EQ(both.edge_types().size(), 7);
  expect_same_graph(to_undirected(both), both);

  const Pairs given = pairs_in(shop[kKnows].edge_index), merged = pairs_in(both[kKnows].edge_index);
  const Indices ids = longs(both[kKnows].edge("id"));
  std::set<Pair> expected;
  for (const auto& [source, target] : given) expected.insert({{source, target}, {target, source}});
  EXPECT_EQ(set_of(merged), expected);
  for (size_t e = given.size(); e < merged.size(); ++e)
    EXPECT_EQ(Pair(merged[e].second, merged[e].first), given[ids[e]]);
  EXPECT_EQ(pairs_in(to_undirected(static_cast<const Data&>(shop[kKnows])).edge_index), merged);
  EXPECT_TRUE(to_undirected(shop, {.merge = false}).has(EdgeType{"user", "rev_knows", "user"}));
}

TEST_P(TypedGraphs, FindReversesByNameAndByPairs) {
  HeteroData shop = random_shop();
  const std::set<Pair> turned = set_of(pairs_in(shop[kBought].edge_index));
  const EdgeType sold{"item", "sold_to", "user"}, shown{"item", "shown_to", "user"};
  shop[sold].edge_index = edges_of({turned.begin(), turned.end()}, 12, 12);
  shop[shown].edge_index = edges_of({std::next(turned.begin()), turned.end()}, 12, 12);
  EXPECT_EQ(shop.to(device()).reverses_of(kBuys), (std::vector{kBought, sold}));
  EXPECT_EQ(shop.to(device()).reverses_of(kBought), std::vector{kBuys});
  EXPECT_TRUE(shop.reverses_of(kKnows).empty());
}

TEST_P(TypedGraphs, GainMetapaths) {
  HeteroData shop = random_shop();
  shop[kKnows].edge_weight = arange(30).to(DType::Float32);
  std::map<Pair, double> expected;
  const Pairs knows = pairs_in(shop[kKnows].edge_index);
  for (const auto& [maker, item] : pairs_in(shop[kMakes].edge_index)) {
    for (const auto& [bought, user] : pairs_in(shop[kBought].edge_index)) {
      for (size_t e = 0; e < knows.size(); ++e) {
        if (item == bought && user == knows[e].first)
          expected[{maker, knows[e].second}] += static_cast<double>(e);
      }
    }
  }
  const HeteroData paths = add_metapaths(shop.to(device()), {{kMakes, kBought, kKnows}},
                                         {.drop_orig_edge_types = true,
                                          .keep_same_node_type = true,
                                          .drop_unconnected_node_types = true,
                                          .weighted = true});
  const EdgeType path{"maker", "metapath_0", "user"};
  EXPECT_EQ(paths.edge_types(), (std::vector{kKnows, path}));
  EXPECT_EQ(paths.node_types(), (std::vector<std::string>{"user", "maker"}));
  const Pairs found = pairs_in(paths[path].edge_index);
  const std::vector<double> weights = paths[path].edge_weight.to_vector<double>();
  ASSERT_EQ(found.size(), expected.size());
  for (size_t e = 0; e < found.size(); ++e) EXPECT_EQ(weights[e], expected.at(found[e]));
  EXPECT_EQ(add_metapaths(shop.to(device()), {{kHaunts, kBuys}}).num_edges(), shop.num_edges());
  EXPECT_REFUSED(add_metapaths(shop, {{kBuys, kKnows}}), "cannot follow");
  EXPECT_REFUSED(add_metapaths(shop, {{kBuys}}), "two or more");
}

/// The second has no maker.
std::vector<HeteroData> three_shops(Device device) {
  std::vector<HeteroData> shops;
  for (int64_t i = 0; i < 3; ++i) {
    HeteroData shop = random_shop(i).subgraph({{"user", arange(12 - 3 * i)}});
    if (i == 1) shop.erase("maker");
    shop.graph("y") = tensor({i});
    shop[kBuys].edge_label_index = tensor({{i}, {i + 1}});
    shop[kBuys].edge_label = tensor({10 * i});
    shops.push_back(shop.to(device));
  }
  return shops;
}

TEST_P(TypedGraphs, JoinIntoBatches) {
  const std::vector<HeteroData> shops = three_shops(device());
  const HeteroBatch batch = HeteroBatch::from_data_list(shops);
  batch.validate();
  EXPECT_EQ(batch.num_graphs(), 3);
  EXPECT_TRUE(has_values(batch["user"].ptr, {0, 12, 21, 27}));
  EXPECT_TRUE(has_values(batch["maker"].batch, {0, 0, 0, 0, 2, 2, 2, 2}));
  EXPECT_TRUE(has_values(batch.graph("y"), {0, 1, 2}));
  EXPECT_EQ(pairs_in(batch[kBuys].edge_label_index), (Pairs{{0, 1}, {13, 14}, {23, 27}}));
  for (int64_t i = 0; i < 3; ++i) {
    const HeteroData example = batch.get_example(i);
    expect_same_graph(example, shops[i]);
    EXPECT_EQ(example.graph("y").item<int64_t>(), i);
    EXPECT_EQ(example[kBuys].edge_label.item<int64_t>(), 10 * i);
  }
  std::vector<HeteroData> unlike = shops;
  unlike[2]["item"].x = ones({12, 5}, DType::Float32, device());
  EXPECT_REFUSED(HeteroBatch::from_data_list(unlike), "'item'", "graph 2");
  EXPECT_REFUSED(batch.get_example(3), "outside");
}

TEST_P(TypedGraphs, LoadInBatchesThatHaveEveryType) {
  const std::vector<HeteroData> shops = three_shops(Device::cpu());
  for (const int64_t size : {1, 2}) {
    Indices seen;
    for (const HeteroBatch& batch : HeteroDataLoader(
             shops, {.batch_size = size, .shuffle = true, .num_workers = 2, .device = device()})) {
      EXPECT_EQ(batch.edge_types(), shops[0].edge_types());
      EXPECT_EQ(batch["user"].batch.device(), device());
      const Indices graphs = longs(batch.graph("y"));
      for (int64_t i = 0; i < batch.num_graphs(); ++i)
        expect_same_graph(batch.get_example(i).to(Device::cpu()), shops[graphs[i]]);
      seen.insert(seen.end(), graphs.begin(), graphs.end());
    }
    EXPECT_TRUE(std::ranges::is_permutation(seen, Indices{0, 1, 2}));
  }
}

}  // namespace
}  // namespace gnn::test::typed
