#include <gmock/gmock.h>
#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Fits);

TrainerOptions options_for(DType dtype) {
  return {.precision = parse_precision(precision_name(dtype)), .loss_scaler = {.init_scale = 8}};
}

/// Under SGD, each step on `slope(g)` takes lr × g from the weight, which starts at 0.
struct Dial : Module {
  explicit Dial(Device device) { to(device); }
  LossFunction slope(double g) const {
    return [this, g] { return sum(weight.data().to(DType::Float32) * g); };
  }
  double value() const { return state_dict()[0].second.item(); }

  Parameter weight = add_parameter("weight", zeros({1}));
};

TEST_P(Fits, StopEarlyAndRestoreTheBestWeights) {
  Dial dial(device());
  Trainer trainer(dial, SGD({.lr = 1}), options_for(dtype()));
  std::vector<int> best_so_far;
  FitPlan plan = {
      .loss = dial.slope(-1),
      .is_static = true,
      .validate =
          [&] {
            EXPECT_FALSE(dial.training() || grad_enabled());
            return Metrics{{"error", std::abs(dial.value() - 3)}};
          },
      .monitor = Monitor{"error"},
      .patience = 2,
      .callbacks = {[&](const History& history) { best_so_far.push_back(history.best_epoch); }}};
  const History history = trainer.fit(plan);
  EXPECT_THAT(best_so_far, ::testing::ElementsAre(1, 2, 3, 3, 3));
  EXPECT_EQ(history.epochs.back().loss, -4);
  EXPECT_EQ(dial.value(), 3);
  EXPECT_EQ(trainer.fit(plan, history).epochs.size(), 5);
  trainer.step(dial.slope(-1));
  EXPECT_EQ(dial.value(), 4);

  plan.monitor = Monitor{"eror"};
  EXPECT_REFUSED(trainer.fit(plan), "'eror'", "error");
  plan.monitor = {};
  EXPECT_REFUSED(trainer.fit(plan), "patience", "monitor");
  EXPECT_REFUSED(trainer.fit({}), "loss or batches");
}

TEST_P(Fits, FollowTheScheduleInEveryGroup) {
  struct Two : Module {
    Dial &a = add<Dial>("a", Device()), &b = add<Dial>("b", Device());
  } two;
  two.to(device());
  TrainerOptions options = options_for(dtype());
  options.schedule = Schedule::plateau({.factor = 0.5, .patience = 0});
  options.max_grad_norm = INFINITY;
  Trainer trainer(two, SGD({.lr = 1}), options);
  trainer.optimizer().add_group(two.b.parameters(), {.lr = 4});
  const History history =
      trainer.fit({.epochs = 9,
                   .loss = [&] { return two.a.slope(-3)() + two.b.slope(-4)(); },
                   .is_static = true,
                   .validate =
                       [] {
                         return Metrics{{"flat", 1}};
                       },
                   .monitor = Monitor{"flat"},
                   .restore_best = false,
                   .stop_when = [](const History& so_far) { return so_far.epochs.size() == 4; }});
  EXPECT_EQ(history.epochs.back().lr, 0.25);
  EXPECT_EQ(two.a.value(), 3 * 2.75);
  EXPECT_EQ(two.b.value(), 16 * 2.75);
  EXPECT_EQ(trainer.optimizer().grad_norm(), 5);
}

TEST_P(Fits, AccumulateTheMeanGradientInFp32) {
  Dial dial(device());
  TrainerOptions options = options_for(dtype());
  options.accumulation_steps = 4;
  Trainer trainer(dial, SGD({.lr = 1}), options);
  trainer.fit({.epochs = 1, .batches = [&](const TakeStep& step) {
                 // Neither half type holds 4096 + 1.
                 for (const double g : {4096, 1, 1, -4096, 2, 6}) step(dial.slope(g));
                 EXPECT_EQ(dial.value(), -0.5);
               }});
  EXPECT_EQ(dial.value(), -4.5);
}

TEST_P(Fits, ForgetAccumulatedGradientsWhenWeightsAreLoaded) {
  Dial dial(device());
  TrainerOptions options = options_for(dtype());
  options.accumulation_steps = 2;
  Trainer trainer(dial, SGD({.lr = 1}), options);
  trainer.step(dial.slope(NAN));
  dial.load_state_dict({{"weight", tensor({5.0})}});
  for (const double g : {1, 3}) trainer.step(dial.slope(g));
  EXPECT_EQ(dial.value(), 3);
}

TEST_P(Fits, LeaveFrozenParametersAlone) {
  Linear linear(2, 1);
  linear.to(device());
  Trainer trainer(linear, AdamW({.lr = 0.5}), options_for(dtype()));
  StaticStep step(trainer, [&, x = floats({1, 2})] { return sum(linear(x)); });
  for (const bool trains : {false, true, false}) {
    linear.weight.requires_grad_(trains);
    const Tensor weight = linear.weight.data().detach().clone();
    const float bias = linear.bias.data().item();
    for (int i = 0; i < 3; ++i) step();
    EXPECT_EQ(bool(has_same_bits(linear.weight, weight)), !trains);
    EXPECT_LT(linear.bias.data().item(), bias - 1);
  }
}

TEST_P(Fits, NameTheEpochAndCauseOfALossThatIsNotFinite) {
  Dial dial(device());
  Trainer trainer(dial, SGD({.lr = 1}), options_for(dtype()));
  std::vector<double> offsets;
  const FitPlan plan = {.batches =
                            [&](const TakeStep& step) {
                              step([&] { return dial.slope(-1)() + offsets.front(); });
                              offsets.erase(offsets.begin());
                            },
                        .monitor = Monitor{"loss"}};
  offsets = {1, 100, INFINITY};
  EXPECT_REFUSED(trainer.fit(plan), "inf in epoch 3, batch 1", "grown from 1 to 99",
                 "learning rate");
  EXPECT_EQ(dial.value(), 1);
  offsets = {NAN};
  EXPECT_REFUSED(trainer.fit(plan), "nan in epoch 1", "features");
  EXPECT_THROW(trainer.fit(plan), NonFiniteLoss);
}

struct Deferred : Module {
  explicit Deferred(int64_t in)
      : gcn(add<GCNConv>("gcn", in, 4)),
        sage(add<SAGEConv>("sage", in, 4, {.aggr = {"mean", "max"}})),
        gat(add<GATConv>("gat", in, 4, {.residual = true})),
        v2(add<GATv2Conv>("v2", in, 4)),
        graph(add<GraphConv>("graph", in, 4)),
        sg(add<SGConv>("sg", in, 4)),
        cheb(add<ChebConv>("cheb", in, 4, 2)),
        transformer(add<TransformerConv>("transformer", in, 4)),
        edge(add<models::EdgeCNN>("edge", models::BasicGNNOptions{in, 4, 1})),
        gin(add<models::GIN>("gin", models::BasicGNNOptions{in, 4, 1})) {}

  Tensor forward(const Tensor& x, const EdgeIndex& e) const {
    return cat({gcn(x, e), sage(x, e), gat(x, e), v2(x, e), graph(x, e), sg(x, e), cheb(x, e),
                transformer(x, e), edge.forward(x, e), gin.forward(x, e)},
               1);
  }

  GCNConv& gcn;
  SAGEConv& sage;
  GATConv& gat;
  GATv2Conv& v2;
  GraphConv& graph;
  SGConv& sg;
  ChebConv& cheb;
  TransformerConv& transformer;
  models::EdgeCNN& edge;
  models::GIN& gin;
};

TEST_P(Fits, CreateDeferredParametersFromASample) {
  Cases cases;
  const Tensor x = random({3, 5}, cases);
  const EdgeIndex edges(tensor({{0, 1, 2}, {1, 2, 1}}).to(device()), 3);
  Deferred lazy(-1), built(5);
  lazy.to(device());
  built.to(device());
  Trainer lazy_trainer(lazy, Adam({.lr = 0.1}), options_for(dtype()));
  Trainer built_trainer(built, Adam({.lr = 0.1}), options_for(dtype()));
  EXPECT_REFUSED(lazy.gcn.lin.weight.data(), "'gcn.lin.weight'", "first forward pass");
  lazy_trainer.initialize([&] { lazy.forward(x, edges); });
  built.load_state_dict(lazy.state_dict());
  for (int step = 0; step < 2; ++step) {
    lazy_trainer.step([&] { return mean(lazy.forward(x, edges)); });
    built_trainer.step([&] { return mean(built.forward(x, edges)); });
  }
  EXPECT_TRUE(has_same_bits(lazy.forward(x, edges), built.forward(x, edges)));
  EXPECT_REFUSED(lazy.gcn(x.slice(1, 0, 4), edges), "GCNConv", "5");
}

TEST_P(Fits, RunTheSamplePassOnceAndChangeNothingByIt) {
  struct LazyNet : Module {
    BatchNorm& norm = add<BatchNorm>("norm", 2);
    Linear& unused = add<Linear>("unused", -1, 2);
    Parameter table =
        add_deferred_parameter("table", {kDeferred, 2}, {.storage = StorageKind::RowSparse});
  } net;
  net.to(device());
  Trainer trainer(net, SGD({.lr = 1}), options_for(dtype()));
  std::vector<bool> modes;
  const auto loss = [&] {
    modes.push_back(net.training());
    if (net.table.is_deferred()) net.table.assign(zeros({3, 2}));
    return sum(net.table[indices({1})]) + sum(net.norm(floats({1, 2, 3, 4}).reshape({2, 2})));
  };
  trainer.step(loss);
  trainer.step(loss);
  EXPECT_THAT(modes, ::testing::ElementsAre(false, true, true));
  EXPECT_TRUE(has_values(net.table[indices({0, 1})], {0, 0, -2, -2}));
  EXPECT_TRUE(has_values(net.norm.named_buffers().back().second, {2}));
  EXPECT_TRUE(net.unused.weight.is_deferred());
  const StateDict earlier = net.state_dict();
  const Tensor first_use = net.unused(floats({1, 2, 3}));
  net.load_state_dict(earlier);
  EXPECT_TRUE(has_same_bits(net.unused(floats({1, 2, 3})), first_use));
}

}  // namespace
}  // namespace gnn::test
