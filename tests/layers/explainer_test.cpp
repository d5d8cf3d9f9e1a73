#include <gnn/gnn.h>
#include <gnn/layers/aggr/sets.h>
#include <gnn/layers/conv/film_conv.h>
#include <gnn/layers/edge_mask.h>
#include <gnn/layers/explainer.h>
#include <gnn/models/attentive_fp.h>

#include "tests/data/transform_fixtures.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(EdgeMasks);
GNN_SUITE_ON_ALL_DEVICES(Explainers);

/// Each node's sum of its senders' features, over edges that `change` has made.
struct SumOfSenders : MessagePassing {
  using MessagePassing::MessagePassing;
  Tensor forward(const Features& x, const EdgeIndex& edges) const {
    EXPECT_FALSE(training());
    return propagate(change(edges), [&](const Edges& e) { return e.source(x.to_dense()); });
  }

  std::function<EdgeIndex(const EdgeIndex&)> change = std::identity();
};

TEST_P(EdgeMasks, AgreeWithPyG) {
  const Data graph = fixture_graph(device(), dtype());
  const auto check = [&](models::BasicGNN& model, const std::string& name) {
    model.to(device());
    model.to(dtype());
    model.load_state_dict(select_prefix(transform_fixtures(), name + ".model"));
    const Tensor out =
        Explainer(model).get_masked_prediction(graph.x, graph.edge_index, {}, graph.edge_weight);
    EXPECT_EQ(out.dtype(), dtype());
    EXPECT_TRUE(is_close(out, Array(transform_fixture(name + ".out")))) << name;
  };
  models::GCN gcn({3, 4, 2, 3});
  models::GraphSAGE sage({3, 4, 2, 3});
  models::GAT gat({3, 4, 2, 3}, {.heads = 2});
  check(gcn, "gcn");
  check(sage, "sage");
  check(gat, "gat");
  const Explanation why = Explainer(gat, {AttentionExplainer()})(graph.x, graph.edge_index);
  EXPECT_TRUE(
      is_close(why.edge_mask, Array(transform_fixture("gat.attention")), tolerance(dtype())));
}

TEST_P(EdgeMasks, IntegratedGradientsOfASumAreItsTerms) {
  const Data graph = fixture_graph(device(), dtype());
  const Array x(graph.x.to_dense()), from(graph.edge_index.source()), to(graph.edge_index.target());
  // Both masks scale each term, and so get half of it.
  Array of_edges({13}), of_features({10, 3});
  for (int edge = 0; edge < 13; ++edge) {
    const auto source = static_cast<int64_t>(from[edge]);
    if (to[edge] == 3) of_edges[edge] = of_features(source, 1) = x(source, 1) / 2;
  }
  SumOfSenders model;
  const Tensor by_feature = of_features.to_tensor(DType::Float64);
  const std::pair<MaskType, Tensor> cases[] = {
      {MaskType::Attributes, by_feature},
      {MaskType::Object, sum(by_feature, 1, true)},
      {MaskType::CommonAttributes, sum(by_feature, 0, true)}};
  for (const auto& [type, expected] : cases) {
    for (const Features& given : {graph.x, to_sparse_features(graph).x}) {
      const Explanation why = Explainer(model, {IntegratedGradients{2}, type})(
          given, graph.edge_index, {tensor({3}), ones({10}, DType::Int64)});
      EXPECT_TRUE(is_close(why.edge_mask, of_edges, tolerance(dtype())));
      EXPECT_TRUE(is_close(why.node_mask, Array(expected), tolerance(dtype())));
    }
  }
  EXPECT_TRUE(model.training());
}

TEST_P(Explainers, MasksFollowEdgesThatALayerRearranges) {
  // Undirected, with 1 -> 0 twice and a loop.
  const EdgeIndex edges(indices({1, 0, 1, 2, 2, 0, 0, 1, 0, 2, 0, 2}).reshape({2, 6}), 3);
  const Tensor x = floats({1, 10, 100}).unsqueeze(1), mask = floats({1, 2, 3, 4, 5, 6});
  const auto sums = [&](const std::function<EdgeIndex(const EdgeIndex&)>& change, Flow flow = {}) {
    SumOfSenders model({.flow = flow});
    model.change = change;
    return Explainer(model).get_masked_prediction(x, edges, {}, mask);
  };
  const auto looped = [](const EdgeIndex& e) { return add_remaining_self_loops(e).edge_index; };
  const auto picked = [&](const EdgeIndex& e) {
    return EdgeIndex(index_select(e.to_tensor(), 1, indices({5, 2, 1, 0})), 3);
  };
  EXPECT_TRUE(has_values(sums(std::identity()), {540, 2, 406}));
  EXPECT_TRUE(has_values(sums(looped), {541, 12, 106}));
  EXPECT_TRUE(has_values(sums(looped, Flow::TargetToSource), {621, 14, 105}));
  EXPECT_TRUE(
      has_values(sums([&](const EdgeIndex& e) { return looped(e.reversed()); }), {621, 14, 105}));
  EXPECT_TRUE(has_values(sums(picked), {40, 2, 6}));
  EXPECT_TRUE(has_values(sums(picked, Flow::TargetToSource), {620, 4, 0}));
  EXPECT_REFUSED(sums([&](const EdgeIndex&) {
                   return EdgeIndex(indices({1, 2}).unsqueeze(1), 3);
                 }),
                 "1 -> 2");

  const EdgeMaskGuard guard(edges, mask);
  EXPECT_TRUE(has_values(relation_matmul(x, edges, indices({1, 0, 0, 0, 0, 1}),
                                         floats({1, 2}).reshape({2, 1, 1}), Reduce::Sum),
                         {550, 2, 412}));
}

TEST_P(Explainers, AMaskOfOnesChangesNoLayerAndGetsAGradient) {
  const Data graph = fixture_graph(device(), dtype());
  const GraphLayer layers[] = {
      std::make_shared<TransformerConv>(3, 2), std::make_shared<GATv2Conv>(3, 2),
      std::make_shared<EdgeConv>(mlp({6, 4, 2}, {.norm = {}})), std::make_shared<ChebConv>(3, 2, 3),
      std::make_shared<APPNP>(2, 0.1)};
  for (const GraphLayer& layer : layers) {
    layer.module()->to(device());
    const Array plain(layer(graph.x, graph.edge_index));
    const Tensor mask = ones({13}, dtype(), device()).requires_grad_();
    const EdgeMaskGuard guard(graph.edge_index, mask);
    const Tensor out = layer(graph.x, graph.edge_index);
    EXPECT_TRUE(is_close(out, plain));
    EXPECT_GE(sum(grad(sum(out), mask) != 0).item<int64_t>(), 9);
  }
}

TEST_P(Explainers, AMaskOfZeroTakesAnEdgeFromItsRelation) {
  const Data graph = fixture_graph(device(), dtype());
  const Tensor types = remainder(arange(13, device()), 2),
               kept = remainder(arange(13, device()), 3) > 0;
  const auto check = [&](const auto& layer, const Tensor& x) {
    layer->to(device());
    const Array without(layer->forward(x, graph.edge_subgraph(kept).edge_index, types[kept]));
    const EdgeMaskGuard guard(graph.edge_index, kept.to(dtype()));
    EXPECT_TRUE(is_close(layer->forward(x, graph.edge_index, types), without));
  };
  for (const Flow flow : {Flow::SourceToTarget, Flow::TargetToSource}) {
    check(std::make_shared<RGCNConv>(3, 3, 2,
                                     RGCNConvOptions{.aggr = "sum", .flow = flow, .num_blocks = 3}),
          graph.x);
    check(std::make_shared<RGCNConv>(10, 3, 2, RGCNConvOptions{.aggr = "sum", .flow = flow}),
          arange(10, device()));
    check(std::make_shared<FiLMConv>(
              3, 3, FiLMConvOptions{.num_relations = 2, .aggr = "sum", .flow = flow}),
          graph.x);
  }
}

TEST_P(Explainers, PassOverReadoutsAndLinearMapsByType) {
  struct Net : Module {
    HeteroLinear& lin = add<HeteroLinear>("lin", 1, 1, 2);
    RGATConv& conv = add<RGATConv>("conv", 3, 2, 2);
    AttentiveFP& fingerprint = add<AttentiveFP>("fingerprint", 2, 2, 2, 1, 1, 1);
    Set2Set& readout = add<Set2Set>("readout", 2, 1);
    Tensor forward(const Features& x, const EdgeIndex& edges) const {
      const Tensor types = remainder(edges.source(), 2), h = conv(x, edges, types);
      const Tensor bonds = lin.forward(types.to(x.dtype()).unsqueeze(1), types);
      return cat({fingerprint(h, edges, bonds), readout(h)}, 1);
    }
  } net;
  net.to(device());
  const Data graph = fixture_graph(device(), dtype());
  EXPECT_EQ(
      record_attention(graph.edge_index, [&] { net.forward(graph.x, graph.edge_index); }).size(),
      2);
  const Explanation why = Explainer(net, {IntegratedGradients{1}})(graph.x, graph.edge_index);
  EXPECT_GE(sum(why.edge_mask != 0).item<int64_t>(), 9);
}

TEST_P(Explainers, FindTheEdgeThatDecides) {
  // Node 0 hears 1, which speaks for class 1, and 2, which speaks against it. 2 -> 3 is far.
  const EdgeIndex edges(indices({1, 2, 2, 0, 0, 3}).reshape({2, 3}), 4);
  const Tensor x = floats({0, 0, 0, 3, 1, 0, 0, 0}).reshape({4, 2});
  SumOfSenders model;
  manual_seed(0);
  const Explainer explainer(model, {GNNExplainer{.epochs = 12, .lr = 0.3, .edge_ent = 0}});
  const Explanation why = explainer(x, edges, {tensor({0})});
  const Array mask(why.edge_mask);
  EXPECT_TRUE(mask[0] > 0.8 && mask[1] < 0.2 && mask[2] == 0) << mask[0] << " " << mask[1];
  EXPECT_TRUE(has_values(why.topk(1).edge_mask, {1, 0, 0}));
  EXPECT_EQ(fidelity(explainer, why.threshold(0.5)).characterization_score(), 1);
  Explanation wrong = why;
  wrong.edge_mask = floats({0, 1, 0});
  EXPECT_EQ(fidelity(explainer, wrong).positive, 0);
  EXPECT_EQ(fidelity(explainer, wrong).negative, 1);

  const auto margin = [&](const Features& h, const EdgeIndex& e) {
    return sigmoid(matmul(model.forward(h, e), floats({1, -1})));
  };
  const Explainer binary(model, margin,
                         {.algorithm = IntegratedGradients{8},
                          .mode = ModelMode::BinaryClassification,
                          .return_type = ModelReturnType::Probs});
  const Explanation shares = binary(x, edges, {tensor({0})});
  EXPECT_NEAR(sum(shares.edge_mask).item(), 0.5 - 1 / (1 + std::exp(2.0)), 1e-3);
  EXPECT_REFUSED(fidelity(binary, shares), "topk");

  const auto sure = [&](const Features& h, const EdgeIndex& e) {
    return matmul(model.forward(h, e), floats({-1, 1})) + 30;
  };
  const Explainer learned(model, sure,
                          {.algorithm = GNNExplainer{1}, .mode = ModelMode::BinaryClassification});
  EXPECT_TRUE(has_values((learned(x, edges, {tensor({0})}).edge_mask > 0).to(dtype()), {1, 1, 0}));
}

TEST(ExplainerErrors, NameTheCause) {
  const Data graph = fixture_graph({}, DType::Float32);
  models::GCN model({3, 4, 2, 3});
  const auto ask = [&](const ExplainerOptions& options, const ExplainOptions& question = {}) {
    return Explainer(model, options)(graph.x, graph.edge_index, question);
  };
  ask({GNNExplainer{1}});
  for (const Parameter& parameter : model.parameters()) EXPECT_FALSE(parameter.grad().defined());
  EXPECT_REFUSED(ask({AttentionExplainer()}), "no layer with attention");
  EXPECT_REFUSED(ask({}, {tensor({10})}), "10");
  EXPECT_REFUSED(ask({}, {.target = graph.y - 1}), "no valid label");
  EXPECT_REFUSED(ask({.edge_mask_type = MaskType::None}), "node_mask_type");
  const auto no_graph = [](const Features& x, const EdgeIndex&) { return Tensor(x); };
  EXPECT_REFUSED(Explainer(model, no_graph, {})(graph.x, graph.edge_index), "propagate");
}

}  // namespace
}  // namespace gnn::test
