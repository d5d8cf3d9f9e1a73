// Optimizers, schedules and metrics against the results of scripts/training_fixtures.py.

#include <gnn/gnn.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/devices.h"
#include "tests/support/paths.h"

namespace gnn::test {
namespace {

using Values = std::vector<double>;

GNN_SUITE_ON_ALL_TARGETS(LikePyTorch);

const nlohmann::json& fixtures() {
  static const auto kAll =
      nlohmann::json::parse(std::ifstream(source_file("tests/train/pytorch_fixtures.json")));
  return kAll;
}

using MakeOptimizer = std::function<std::unique_ptr<Optimizer>()>;

template <class Rule, class Options>
MakeOptimizer rule(const Options& options) {
  return [=] { return std::make_unique<Rule>(options); };
}

std::map<std::string, MakeOptimizer> optimizers() {
  return {{"sgd", rule<SGD>(SGDOptions{.weight_decay = 0.1})},
          {"sgd momentum", rule<SGD>(SGDOptions{.momentum = 0.9, .dampening = 0.25})},
          {"sgd nesterov",
           rule<SGD>(SGDOptions{.momentum = 0.9, .weight_decay = 0.1, .nesterov = true})},
          {"adam defaults", rule<Adam>(AdamOptions())},
          {"adam", rule<Adam>(AdamOptions{1, 0.8, 0.9, 1e-3, 0.1})},
          {"adamw defaults", rule<AdamW>(AdamWOptions())},
          {"adamw", rule<AdamW>(AdamWOptions{1, 0.8, 0.9, 1e-3, 0.1})},
          {"adagrad defaults", rule<Adagrad>(AdagradOptions())},
          {"adagrad", rule<Adagrad>(AdagradOptions{1, 0.5, 0.1, 0.25, 1e-3})},
          {"rmsprop defaults", rule<RMSprop>(RMSpropOptions())},
          {"rmsprop momentum", rule<RMSprop>(RMSpropOptions{1, 0.9, 1e-3, 0.1, 0.5, false})},
          {"rmsprop centered", rule<RMSprop>(RMSpropOptions{1, 0.9, 1e-3, 0.1, 0, true})},
          {"rmsprop both", rule<RMSprop>(RMSpropOptions{1, 0.9, 1e-3, 0.1, 0.5, true})}};
}

struct Pair : Module {
  Pair(const Tensor& a, const Tensor& b, const ParameterOptions& options)
      : first(add_parameter("first", a)), second(add_parameter("second", b, options)) {}

  Parameter first, second;
};

// A table of which every row is touched must move as a dense parameter does.
TEST_P(LikePyTorch, OptimizersAgreeAtEveryStep) {
  const Tensor all_rows = arange(5, device());
  const auto follow = [&](const std::string& name, const MakeOptimizer& make, bool clips,
                          const ParameterOptions& options) {
    Pair pair(floats(fixtures()["start"][0]), floats(fixtures()["start"][1]), options);
    const auto optimizer = make();
    optimizer->add_parameters(pair.parameters());
    optimizer->set_lr(0.1);
    optimizer->add_group({pair.second}, {.lr = 0.05, .weight_decay = 0.3});
    if (clips) optimizer->set_max_grad_norm(1.8);
    LossScaler scaler({.init_scale = 64, .growth_interval = 2});
    const nlohmann::json& expected = fixtures()[clips ? name + " clipped" : name];
    for (size_t step = 0; step < expected.size(); ++step) {
      const nlohmann::json& grads = fixtures()["gradients"][step];
      optimizer->zero_grad();
      const Tensor both = cat({pair.first, pair.second[all_rows]}).to(DType::Float32);
      scaler.scale(sum(both * cat({floats(grads[0]), floats(grads[1])}))).backward();
      optimizer->step(scaler);
      const StateDict exact = pair.state_dict();
      ASSERT_TRUE(is_close(cat({exact[0].second.to(device()), exact[1].second.to(device())}),
                           Array({10}, expected[step]), 1e-5))
          << name << ", step " << step;
      EXPECT_TRUE(has_same_bits(pair.first, exact[0].second.to(dtype())));
    }
  };
  for (const auto& [name, make] : optimizers()) {
    follow(name, make, false, {});
    follow(name, make, true, {.grad_storage = StorageKind::RowSparse});
    follow(name, make, true, {.storage = StorageKind::RowSparse, .stays_on_host = true});
  }
}

TEST(Schedules, GivePyTorchsRates) {
  const std::map<std::string, Schedule> schedules = {
      {"step", Schedule::step(5, 0.5)},
      {"cosine", Schedule::cosine(24, 0.01)},
      {"warmup", Schedule::warmup(4)},
      {"warmup cosine", Schedule::cosine(20).after_warmup(4)},
      {"plateau min", Schedule::plateau({Goal::Minimize, 0.5, 1, 0.05, 2, 0.02})},
      {"plateau max", Schedule::plateau({Goal::Maximize, 0.5, 2})}};
  for (const auto& [name, schedule] : schedules) {
    SGD sgd({.lr = 0.2});
    sgd.set_schedule(schedule);
    for (size_t epoch = 0; epoch < 24; ++epoch) {
      EXPECT_NEAR(sgd.lr(), fixtures()[name][epoch], 1e-12) << name << ", epoch " << epoch;
      sgd.schedule().advance(fixtures()["watched"][epoch].get<double>());
    }
  }
}

TEST(TrainingOptions, AreChecked) {
  EXPECT_REFUSED(Schedule::step(0), "step_size");
  EXPECT_REFUSED(Schedule::plateau({.factor = 1}), "factor");
  EXPECT_REFUSED(Schedule::plateau().advance(), "metric");
  EXPECT_REFUSED(SGD({.nesterov = true}), "nesterov", "momentum");
  EXPECT_REFUSED(RMSprop({.alpha = NAN}), "alpha");
  EXPECT_REFUSED(Adagrad({.weight_decay = -1}), "weight_decay");
  EXPECT_REFUSED(AdamW().set_max_grad_norm(0), "max_grad_norm");
  EXPECT_REFUSED(AdamW().lr_of_group(1), "group 1");
}

TEST_P(LikePyTorch, MetricsAreScikitLearns) {
  const nlohmann::json& expected = fixtures()["metrics"];
  const Tensor logits = floats(expected["logits"]).reshape({30, 4});
  const Tensor flags = indices(expected["flags"]).reshape({30, 4});
  const Tensor labels = indices(expected["labels"]);
  EXPECT_TRUE(has_values(confusion_matrix(logits, labels), expected["confusion"]));
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(f1_score(logits, labels, Average(i)), expected["f1"][i], 1e-12);
    EXPECT_NEAR(f1_score(logits, flags, Average(i)), expected["multilabel f1"][i], 1e-12);
  }
  EXPECT_NEAR(f1_score(logits.select(1, 0), flags.select(1, 0)), expected["binary f1"], 1e-12);
  EXPECT_NEAR(roc_auc(logits.select(1, 0), flags.select(1, 0)), expected["auc"], 1e-12);
  EXPECT_NEAR(roc_auc(logits, flags == 1), expected["multitask auc"], 1e-12);
  EXPECT_NEAR(mae(logits, flags), expected["mae"], 1e-12);
  EXPECT_NEAR(rmse(logits, flags), expected["rmse"], 1e-12);
}

TEST_P(LikePyTorch, MetricsCountTiesAndRefuseNonsense) {
  const Tensor positive = floats({5, 3, 0});
  const Tensor shared = floats({3, 4, 1});
  for (const Tensor& negative : {shared, shared.unsqueeze(0).expand({3, 3})}) {
    EXPECT_DOUBLE_EQ(hits_at_k(positive, negative, 2), 1.0 / 3);
    EXPECT_DOUBLE_EQ(hits_at_k(positive, negative, 3), 2.0 / 3);
    EXPECT_DOUBLE_EQ(hits_at_k(positive, negative, 4), 1);
    EXPECT_DOUBLE_EQ(mrr(positive, negative), (1 + 1 / 2.5 + 1 / 4.0) / 3);
  }
  EXPECT_DOUBLE_EQ(mrr(floats({1, 1}), floats({0, 0, 2, 2}).reshape({2, 2})), (1 + 1 / 3.0) / 2);
  EXPECT_EQ(roc_auc(positive, floats({NAN, 1, 0})), 1);
  // A negative that ties with a positive counts against it.
  EXPECT_DOUBLE_EQ(average_precision(floats({3, 3, 2, 1, 1, 0}), indices({1, 0, 1, 1, 0, 0})),
                   (1 / 2.0 + 2 / 3.0 + 3 / 5.0) / 3);
  EXPECT_EQ(average_precision(positive, floats({NAN, 0, 1})), 0.5);
  EXPECT_REFUSED(average_precision(positive, indices({0, 0, 0})), "positive");
  const Tensor spoilt = floats({NAN, 0}).unsqueeze(0);
  EXPECT_TRUE(std::isnan(accuracy(spoilt, indices({0}))));
  EXPECT_TRUE(std::isnan(f1_score(spoilt, indices({0}))));
  EXPECT_REFUSED(confusion_matrix(spoilt, indices({0})), "NaN");
  EXPECT_TRUE(std::isnan(mrr(floats({NAN}), shared)));
  EXPECT_REFUSED(roc_auc(positive, indices({1, 1, 1})), "negative");
  EXPECT_REFUSED(roc_auc(positive, indices({1, 2, 0})), "0 or 1");
  EXPECT_REFUSED(mae(positive, positive.unsqueeze(1)), "one shape");
  EXPECT_REFUSED(f1_score(positive.unsqueeze(0), indices({3})), "label 3");
}

}  // namespace
}  // namespace gnn::test
