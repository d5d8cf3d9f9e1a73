#include <gnn/core/guards.h>
#include <gnn/layers/aggr/basic.h>
#include <gnn/layers/aggr/multi.h>
#include <gnn/layers/aggr/sets.h>
#include <gnn/layers/conv/deep_gcn_layer.h>
#include <gnn/layers/conv/eg_conv.h>
#include <gnn/layers/conv/film_conv.h>
#include <gnn/layers/conv/gated_graph_conv.h>
#include <gnn/layers/conv/gen_conv.h>
#include <gnn/layers/conv/gps_conv.h>
#include <gnn/layers/conv/mixhop_conv.h>
#include <gnn/layers/conv/nn_conv.h>
#include <gnn/layers/conv/point_net_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/conv/spline_conv.h>
#include <gnn/layers/conv/wl_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <algorithm>
#include <cmath>

#include "tests/layers/layer_cases.h"

// What PyG's values cannot show: properties, and the errors.
namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(MoreLayers);

void expect_near(const Tensor& found, const Tensor& wanted, double allowed = 1e-5) {
  ASSERT_EQ(found.shape(), wanted.shape());
  EXPECT_LE(amax(abs(found - wanted)).item(), allowed);
}

TEST_P(MoreLayers, SumAndClampWithinAnEdge) {
  Cases cases;
  const EdgeIndex edges(tensor({{0, 1, 1}, {1, 0, 1}}).to(device()), 2);
  const Op op = [&](const Tensors& in) {
    return MessagePassing().propagate(
        edges, [&](const Edges& e) { return square(e.source(in[0]).clamp(-0.5, 0.5).sum(1)); });
  };
  const Reference reference = [](const Arrays& in) {
    Array out({2, 2, 4});
    for (const auto& [source, target] : {std::pair(0, 1), {1, 0}, {1, 1}}) {
      for (int i = 0; i < 8; ++i) {
        double total = 0;
        for (int j = 0; j < 3; ++j)
          total += std::clamp(in[0][source * 24 + i / 4 * 12 + j * 4 + i % 4], -0.5, 0.5);
        out[target * 8 + i] += total * total;
      }
    }
    return out;
  };
  const Tensors inputs = {random({2, 2, 3, 4}, cases)};
  EXPECT_TRUE(agrees(op, reference, inputs, {.roundings = 4}));
  const NoFusionGuard unfused;
  EXPECT_TRUE(agrees(op, reference, inputs, {.roundings = 4}));
}

TEST_P(MoreLayers, TakeTheMedianOfGroupsOfEverySize) {
  Cases cases;
  const Array x = cases.array({90, 2});
  const Indices groups = cases.skewed_indices(90, 25);
  Array expected({25, 2});
  for (int64_t cell = 0; cell < expected.size(); ++cell) {
    std::vector<double> own;
    for (int64_t i = 0; i < 90; ++i) {
      if (groups[i] == cell / 2) own.push_back(x[2 * i + cell % 2]);
    }
    std::ranges::sort(own);
    expected[cell] = own.empty() ? 0 : own[(own.size() - 1) / 2];
  }
  expect_near(MedianAggregation()(make(x), indices(groups), 25), make(expected), 0);
}

TEST_P(MoreLayers, LearnASoftmaxFromTheMeanToTheMaximum) {
  const Tensor x = floats({1, 4, -2, 7}), groups = indices({2, 0, 2, 0});
  for (const auto& [t, expected] : {std::pair(0.0, floats({5.5, 0, -0.5})),
                                    {1e4, floats({7, 0, 1})},
                                    {-1e4, floats({4, 0, -2})}}) {
    SoftmaxAggregation softmax({.t = t, .learn = true});
    softmax.to(device());
    expect_near(softmax(x, groups), expected);
  }
}

// PyG's gradient is NaN here.
TEST_P(MoreLayers, KeepAPowerMeanOfZerosFinite) {
  PowerMeanAggregation power({.p = 2, .learn = true});
  power.to(device());
  const Tensor x = floats({0, -1, 3, 0}).requires_grad_();
  const Tensor out = power(x, indices({0, 0, 1, 1}));
  sum(out).backward();
  expect_near(out, floats({0, std::sqrt(4.5)}));
  expect_near(x.grad(), floats({0, 0, std::sqrt(0.5), 0}));
  expect_near(power.p.grad(), floats({std::sqrt(4.5) * std::log(2) / 4}));
}

TEST_P(MoreLayers, AttendWithinGraphsInAnyOrder) {
  Cases cases;
  GPSConv layer(4, std::nullopt, {.norm = {}});
  layer.to(device());
  const EdgeIndex none(zeros({2, 0}, DType::Int64, device()), 5);
  const Tensor x = random({5, 4}, cases), batch = indices({0, 0, 0, 1, 1}),
               order = indices({3, 0, 2, 4, 1});
  expect_near(layer(x[order], none, batch[order]), layer(x, none, batch)[order]);
}

TEST_P(MoreLayers, KeepTheOffsetsOfFarPointsInHalfPrecision) {
  PointNetConv layer(tanh_mlp({1, 3}), nullptr, {.aggr = "sum"});
  layer.to(device());
  layer.to(DType::Float16);
  const EdgeIndex edges(tensor({{0}, {1}}).to(device()), 2);
  const Tensor pos = floats({0.125, 0.5}).unsqueeze(1);
  EXPECT_TRUE(has_same_bits(layer.forward({}, pos + 4096, edges), layer.forward({}, pos, edges)));
}

TEST(MoreLayersAlone, NameTheCauseOfEachError) {
  const EdgeIndex edges(tensor({{0, 1}, {1, 2}}), 3);
  const Tensor x = ones({3, 4});
  EXPECT_REFUSED(SplineConv(4, 2, 1, {.kernel_size = {3}})(x, edges, tensor({0.5, 1.5})), "[0, 1]");
  EXPECT_REFUSED(SplineConv(4, 2, 2, {}), "kernel_size");
  EXPECT_REFUSED(SplineConv(4, 2, 40, {.kernel_size = {5}}), "control points");
  EXPECT_REFUSED(NNConv(4, 2, tanh_mlp({1, 6}))(x, edges, ones({2})), "4 * 2");
  EXPECT_REFUSED(FiLMConv(4, 2, {.num_relations = 2})(x, edges, tensor({2, 0})), "num_relations");
  EXPECT_REFUSED(FiLMConv(4, 2, {.num_relations = 2})(x, edges), "a type for each edge");
  EXPECT_REFUSED(GatedGraphConv(3, 1)(x, edges), "at most");
  EXPECT_REFUSED(GENConv(4, 4, {.learn_p = true}), "powermean");
  EXPECT_REFUSED(EGConv(4, 6), "heads");
  EXPECT_REFUSED(MixHopConv(4, 2, {.powers = {1, 1}}), "twice");
  EXPECT_REFUSED(DeepGCNLayer(std::make_shared<SAGEConv>(4, 1))(x, edges), "keeps the shape");
  EXPECT_REFUSED(GPSConv(4, std::make_shared<SAGEConv>(4, 4))(x, edges, Tensor(), x),
                 "edge values");
  EXPECT_REFUSED(WLConv()(x, edges), "one-hot");
  EXPECT_REFUSED(Set2Set(3, 1)(x), "3 features");
  EXPECT_REFUSED(SumAggregation()(x, tensor({0, 1, 2}), 2), "2");
  EXPECT_REFUSED(MultiAggregation({"sum", "max"}, {.mode = "proj"}), "out_channels");
  EXPECT_REFUSED(SoftmaxAggregation({.channels = 4}), "learn");
  EXPECT_REFUSED(Aggregation(std::shared_ptr<Set2Set>()), "null");
}

}  // namespace
}  // namespace gnn::test
