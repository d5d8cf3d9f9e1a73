#include <gnn/core/guards.h>
#include <gnn/core/profile.h>
#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/han_conv.h>
#include <gnn/layers/conv/hetero_conv.h>
#include <gnn/layers/conv/hgt_conv.h>
#include <gnn/layers/conv/rgat_conv.h>
#include <gnn/layers/conv/rgcn_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RelationProducts);
GNN_SUITE_ON_ALL_DEVICES(TypedLayers);

struct TypedLinks {
  int64_t sources, targets;
  Indices from, to, type;

  TypedLinks(Cases& cases, int64_t num_sources, int64_t num_targets, int64_t edges,
             int64_t relations)
      : sources(num_sources),
        targets(num_targets),
        from(cases.indices(edges, sources)),
        to(cases.skewed_indices(edges, targets)),
        type(cases.skewed_indices(edges, relations)) {}

  EdgeIndex graph(Device device) const {
    return {stack({tensor(from), tensor(to)}).to(device), sources, targets};
  }

  Array product_by_edges(const Array& x, const Array& weights, Reduce reduce) const {
    const int64_t in = weights.shape[1], width = weights.shape[2];
    std::map<std::pair<int64_t, int64_t>, double> counts;
    for (size_t e = 0; e < to.size(); ++e) ++counts[{type[e], to[e]}];
    Array out(Shape{targets, width});
    for (size_t e = 0; e < to.size(); ++e) {
      const double share = reduce == Reduce::Mean ? 1 / counts[{type[e], to[e]}] : 1;
      const double* matrix = &weights.values[type[e] * in * width];
      double* row = &out.values[to[e] * width];
      for (int64_t k = 0; k < in; ++k) {
        const double factor = share * x[from[e] * in + k];
        for (int64_t j = 0; j < width; ++j) row[j] += factor * matrix[k * width + j];
      }
    }
    return out;
  }
};

TEST_P(RelationProducts, AgreeWithLoopsToTheSecondDerivative) {
  Cases cases;
  for (int round = 0; round < 4; ++round) {
    const int64_t relations = cases.integer(1, 6), in = cases.integer(1, 5);
    const TypedLinks links(cases, 5, 7, round == 0 ? 1 : 30, relations);
    const EdgeIndex edges = links.graph(device());
    const Tensor types = indices(links.type);
    const Reduce reduce = round % 2 == 0 ? Reduce::Sum : Reduce::Mean;
    EXPECT_TRUE(
        agrees([&](const Tensors& t) { return relation_matmul(t[0], edges, types, t[1], reduce); },
               [&](const Arrays& a) { return links.product_by_edges(a[0], a[1], reduce); },
               {random({5, in}, cases), random({relations, in, cases.integer(1, 5)}, cases)},
               {.roundings = 3}))
        << round;
  }
}

TEST_P(RelationProducts, TakeEveryWidth) {
  Cases cases;
  const TypedLinks links(cases, 20, 30, 60, 3);
  for (const auto& [in, out] : {std::pair(64, 16), {37, 70}, {211, 3}, {300, 220}}) {
    const Tensor x = random({20, in}, cases), weights = random({3, in, out}, cases);
    EXPECT_TRUE(is_close(
        relation_matmul(x, links.graph(device()), indices(links.type), weights, Reduce::Mean),
        links.product_by_edges(Array(x), Array(weights), Reduce::Mean), 3 * tolerance(dtype())))
        << in << " to " << out;
    const Op op = [&](const Tensors& t) {
      return relation_matmul(t[0], links.graph(device()), indices(links.type), t[1]);
    };
    const Tensors found = result_and_gradients(op, {x, weights});
    const Tensors exact =
        result_and_gradients(op, {x.to(DType::Float64), weights.to(DType::Float64)});
    for (const int input : {1, 2})
      EXPECT_TRUE(is_close(found[input], Array(exact[input]), 3 * tolerance(dtype())))
          << in << " to " << out;
  }
}

// One relation has several runs of groups, and its hub several chunks of edges.
TEST(RelationProductsOnCpu, AreRightOnALargeGraphWithAnyThreadCount) {
  Cases cases;
  const TypedLinks links(cases, 3000, 9000, 24000, 3);
  const EdgeIndex edges = links.graph({});
  const Tensor types = tensor(links.type);
  const Tensors inputs = {cases.array({3000, 9}).to_tensor(), cases.array({3, 9, 8}).to_tensor()};
  const Op op = [&](const Tensors& t) {
    return relation_matmul(t[0], edges, types, t[1], Reduce::Mean);
  };
  const auto with_threads = [&](int count) {
    const Threads threads(count);
    return result_and_gradients(op, inputs);
  };
  const Tensors one = with_threads(1), three = with_threads(3);
  const Tensors exact =
      result_and_gradients(op, {inputs[0].to(DType::Float64), inputs[1].to(DType::Float64)});
  EXPECT_TRUE(
      is_close(one[0], links.product_by_edges(Array(inputs[0]), Array(inputs[1]), Reduce::Mean)));
  for (size_t i = 0; i < one.size(); ++i) {
    EXPECT_TRUE(has_same_bits(one[i], three[i])) << i;
    EXPECT_TRUE(is_close(one[i], Array(exact[i]))) << i;
  }
}

TEST_P(TypedLayers, HaveRowsThatFollowTheEdges) {
  Cases cases;
  for (const int64_t relations : {1, 7, 100000}) {
    const TypedLinks links(cases, 500, 500, 300, relations);
    EXPECT_LE(RelationRows(links.graph(device()), indices(links.type), relations).size(), 375);
  }
}

struct SmallShop {
  Metadata metadata = {{"user", "item", "tag", "shop"}, {}};
  TensorDict x;
  EdgeIndexDict edges;

  /// There is no shop, and nothing reaches a tag.
  SmallShop(int relations_of_users, Device device, uint64_t seed = 1) {
    Cases cases(seed);
    const std::map<std::string, int64_t> counts = {
        {"user", 6}, {"item", 9}, {"tag", 3}, {"shop", 0}};
    for (const auto& [type, count] : counts)
      x[type] = cases.array({count, type == "tag" ? 3 : 4}).to_tensor(DType::Float32, device);
    const auto link = [&](const EdgeType& type, int64_t count) {
      const int64_t sources = counts.at(type.source), targets = counts.at(type.target);
      metadata.edge_types.push_back(type);
      edges[type] = count > 0 ? TypedLinks(cases, sources, targets, count, 1).graph(device)
                              : EdgeIndex(zeros({2, 0}, DType::Int64, device), sources, targets);
    };
    for (int r = 0; r < relations_of_users; ++r) link({"user", "r" + std::to_string(r), "item"}, 8);
    link({"item", "bought_by", "user"}, 8);
    link({"tag", "marks", "item"}, 5);
    link({"shop", "sells", "item"}, 0);
    link({"user", "visits", "shop"}, 0);
  }
};

std::shared_ptr<HeteroConv> deferred_sage(const Metadata& metadata, Device device) {
  auto conv = to_hetero([] { return std::make_shared<SAGEConv>(-1, 4); }, metadata);
  conv->to(device);
  return conv;
}

template <class Layer>
void expect_finite_twice_over(Layer& first, Layer& second, const SmallShop& shop,
                              int64_t tag_width) {
  const Device device = shop.x.at("user").device();
  first.to(device);
  second.to(device);
  const TensorDict out = second(first(shop.x, shop.edges), shop.edges);
  Tensor total = zeros({}, DType::Float32, device);
  for (const auto& [type, features] : shop.x) {
    EXPECT_EQ(out.at(type).shape(), (Shape{features.size(0), type == "tag" ? tag_width : 4}))
        << type;
    total += sum(square(out.at(type)));
  }
  total.backward();
  EXPECT_TRUE(std::isfinite(total.item()));
  EXPECT_GT(stddev(out.at("tag").t()[0]).item(), 0) << "the tags can no longer be told apart";
  int with_gradient = 0;
  for (const auto& [name, parameter] : first.named_parameters()) {
    if (!parameter.grad().defined()) continue;
    EXPECT_TRUE(all(isfinite(parameter.grad())).template item<bool>()) << name;
    with_gradient += any(parameter.grad()).template item<bool>() ? 1 : 0;
  }
  EXPECT_GT(with_gradient, 8);
}

TEST_P(TypedLayers, GiveEveryTypeAResultThoughSomeAreEmptyOrUnreached) {
  const SmallShop shop(3, device());
  expect_finite_twice_over(*deferred_sage(shop.metadata, device()),
                           *deferred_sage(shop.metadata, device()), shop, 3);
  HGTConv hgt(-1, 4, shop.metadata, {.heads = 2}), next_hgt(4, 4, shop.metadata);
  expect_finite_twice_over(hgt, next_hgt, shop, 4);
  HANConv han(-1, 4, shop.metadata, {.heads = 2}), next_han(4, 4, shop.metadata);
  expect_finite_twice_over(han, next_han, shop, 4);
}

TEST_P(TypedLayers, SeeAChangeInAnyRelation) {
  SmallShop shop(3, device());
  const auto conv = deferred_sage(shop.metadata, device());
  conv->forward(shop.x, shop.edges);
  const EdgeType changed = {"user", "r2", "item"};
  shop.edges[changed] = SmallShop(3, device(), 2).edges.at(changed);
  Tensor expected = zeros({9, 4}, DType::Float32, device());
  for (const auto& [type, layer] : conv->convs()) {
    if (type.target == "item")
      expected += layer.between({shop.x[type.source], shop.x["item"]}, shop.edges[type]);
  }
  EXPECT_TRUE(is_close(conv->forward(shop.x, shop.edges).at("item"), Array(expected)));
}

TEST_P(TypedLayers, LaunchNoKernelForEachRelation) {
  const auto launches = [&](int relations) {
    const SmallShop shop(relations, device());
    const auto sage = deferred_sage(shop.metadata, device());
    HGTConv hgt(-1, 4, shop.metadata);
    HANConv han(-1, 4, shop.metadata);
    hgt.to(device());
    han.to(device());
    const auto all_three = [&] { han(hgt((*sage)(shop.x, shop.edges), shop.edges), shop.edges); };
    all_three();
    const ProfileGuard profile;
    all_three();
    int64_t calls = 0;
    // The CPU joins short parameters one by one, which costs it no launch.
    for (const ProfileRow& row : profile.rows())
      calls += device().is_cuda() || row.flops > 0 ? row.calls : 0;
    return calls;
  };
  EXPECT_LE(launches(40), launches(4) + 12);
}

TEST_P(TypedLayers, TakeEachNodeAsItsOwnId) {
  Cases cases;
  const TypedLinks links(cases, 6, 6, 20, 3);
  RGCNConv conv(6, 2, 3, {.num_bases = 2});
  conv.to(device());
  const EdgeIndex edges = links.graph(device());
  EXPECT_TRUE(is_close(conv(edges, indices(links.type)),
                       Array(conv(eye(6, dtype(), device()), edges, indices(links.type)))));
  EXPECT_REFUSED(conv(indices({0, 1, 2, 3, 4, 6}), edges, indices(links.type)), "RGCNConv",
                 "[0, 6)");
}

TEST(TypedLayerChecks, NameTheCause) {
  SmallShop shop(1, {});
  const Metadata& types = shop.metadata;
  EXPECT_REFUSED(to_hetero([] { return std::make_shared<GCNConv>(4, 4); }, types), "user__r0__item",
                 "two node types");
  EXPECT_REFUSED(to_hetero([] { return std::make_shared<GATConv>(4, 4); }, types),
                 "add_self_loops");
  const auto fixed = [] { return std::make_shared<SAGEConv>(4, 4); };
  EXPECT_REFUSED(to_hetero(fixed, types, {.aggr = "median"}), "median");
  EXPECT_REFUSED(to_hetero(fixed, types)->forward(shop.x, shop.edges), "tag__marks__item",
                 "SAGEConv");
  EXPECT_REFUSED(HGTConv(4, 5, types, {.heads = 2}), "HGTConv", "heads");
  EXPECT_REFUSED(HANConv({{"user", 4}, {"tag", 3}}, 4, types), "HANConv", "'item'");
  EXPECT_REFUSED(RGCNConv(4, 6, 2, {.num_blocks = 4}), "RGCNConv", "blocks");
  EXPECT_REFUSED(RGATConv(4, 4, 2, {.dim = 2}), "RGATConv", "multiplicative");
  EXPECT_REFUSED(HeteroLinear(4, 2, 2)(ones({2, 4}), tensor({0, 2})), "HeteroLinear", "2");

  const auto conv = deferred_sage(types, {});
  const EdgeType first = types.edge_types[0];
  EXPECT_REFUSED(conv->forward(shop.x, shop.edges, {{first, ones({8})}}), "no edge values");
  const EdgeIndexDict misspelt = {{{"user", "typo", "item"}, shop.edges[first]}};
  EXPECT_REFUSED(conv->forward(shop.x, misspelt), "user__typo__item");
  EXPECT_REFUSED(HGTConv(-1, 4, types)(shop.x, misspelt), "user__typo__item");
  shop.x["item"] = ones({8, 4});
  EXPECT_REFUSED(conv->forward(shop.x, shop.edges), "'item'", "[9, F]");
  shop.x.erase("user");
  EXPECT_REFUSED(conv->forward(shop.x, shop.edges), "features for 'user'");
}

}  // namespace
}  // namespace gnn::test
