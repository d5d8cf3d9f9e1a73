#include <gnn/gnn.h>

#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(CustomOptimizer);

/// Momentum with a bias correction, so that it reads every field of the update.
struct Averaged : Optimizer {
  explicit Averaged(double lr) : Optimizer("Averaged", lr, 0.125, {"average"}) {}

  void update_parameter(ParameterUpdate& update) const override {
    Tensor& average = update.state["average"];
    average = 0.5 * average + 0.5 * (update.grad + update.weight_decay * update.weight);
    update.weight = update.weight - update.lr * average / (1 - exp(update.step * std::log(0.5)));
  }
};

struct AveragedInDouble {
  explicit AveragedInDouble(const Tensor& start) : weight(start), average(weight.shape) {}

  void step(const Array& grad, double lr, const Indices& rows) {
    ++steps;
    for (const int64_t row : rows) {
      for (int64_t i = row * weight.width(); i < (row + 1) * weight.width(); ++i) {
        average[i] = 0.5 * average[i] + 0.5 * (grad[i] + 0.125 * weight[i]);
        weight[i] -= lr * average[i] / (1 - std::pow(0.5, steps));
      }
    }
  }

  Array weight, average;
  int steps = 0;
};

TEST_P(CustomOptimizer, FollowsItsRuleOnDenseAndRowSparseParameters) {
  for (const ParameterOptions& kind :
       {ParameterOptions{},
        {.grad_storage = StorageKind::RowSparse},
        {.storage = StorageKind::RowSparse},
        {.storage = StorageKind::RowSparse, .stays_on_host = true}}) {
    Cases cases;
    const Tensor start = random({4, 300}, cases);
    const Parameter table(start, kind);
    const bool is_dense =
        kind.storage != StorageKind::RowSparse && kind.grad_storage != StorageKind::RowSparse;
    AveragedInDouble reference(start);
    double lr = 0.25;
    Averaged optimizer(lr);
    optimizer.add_parameters({table});
    for (int64_t step = 0; step < 4; ++step) {
      const Indices rows = is_dense ? Indices{0, 1, 2, 3} : Indices{step % 2, 3};
      const Tensor grad = random({4, 300}, cases);
      optimizer.zero_grad();
      sum(table[indices(rows)] * grad[indices(rows)]).backward();
      optimizer.step();
      reference.step(Array(grad), lr, rows);
      optimizer.set_lr(lr /= 2);
    }
    EXPECT_TRUE(is_close(table[indices({0, 1, 2, 3})].detach(), reference.weight));
  }
}

TEST_P(CustomOptimizer, GetsUnscaledGradientsAndSkipsAnOverflow) {
  const Parameter weight(floats({1, 2}));
  AveragedInDouble reference(weight);
  Averaged optimizer(0.25);
  optimizer.add_parameters({weight});
  LossScaler scaler({.init_scale = 256});
  for (const double second : {-2.0, HUGE_VAL, 3.0}) {
    const Tensor grad = floats({1, second});
    optimizer.zero_grad();
    scaler.scale(sum(upcast(weight.data()) * grad)).backward();
    optimizer.step(scaler);
    if (std::isfinite(second)) reference.step(Array(grad), 0.25, {0, 1});
    EXPECT_TRUE(is_close(weight, reference.weight));
  }
  EXPECT_EQ(optimizer.skipped_steps(), 1);
}

TEST_P(CustomOptimizer, IsReplayedAndResumed) {
  Cases cases;
  const Tensor x = random({20, 3}, cases);
  const Scratch scratch;
  const Precision precision = parse_precision(precision_name(dtype()));
  const auto weight_after = [&](int steps, bool is_static, bool resumes) {
    manual_seed(1);
    Linear model(3, 2);
    model.to(device());
    Trainer trainer(model, std::make_unique<Averaged>(0.1), {.precision = precision});
    if (resumes) load_checkpoint(scratch / "run.h5", trainer);
    const LossFunction loss = [&] { return mean(square(upcast(model(x)))) / 64; };
    StaticStep step(trainer, loss);
    for (int i = 0; i < steps; ++i) is_static ? step() : trainer.step(loss);
    EXPECT_EQ(step.is_captured(), is_static && device().is_cuda());
    save_checkpoint(scratch / "run.h5", trainer);
    return model.state_dict()[0].second.clone();
  };
  const Tensor eager = weight_after(6, false, false);
  EXPECT_TRUE(has_same_bits(weight_after(6, true, false), eager));
  EXPECT_FALSE(has_same_bits(weight_after(4, false, false), eager));
  EXPECT_TRUE(has_same_bits(weight_after(2, false, true), eager));
}

TEST_P(CustomOptimizer, IsToldOfAResultThatDoesNotFit) {
  struct Careless : Optimizer {
    explicit Careless(std::function<void(ParameterUpdate&)> given)
        : Optimizer("Careless", 1, 0), rule(std::move(given)) {}
    void update_parameter(ParameterUpdate& update) const override { rule(update); }
    std::function<void(ParameterUpdate&)> rule;
  };
  const Parameter weight(floats({1, 2}));
  const auto step_with = [&](const std::function<void(ParameterUpdate&)>& rule) {
    Careless optimizer(rule);
    optimizer.add_parameters({weight});
    sum(weight.data()).backward();
    optimizer.step();
  };
  EXPECT_REFUSED(step_with([](ParameterUpdate& update) { update.weight = sum(update.weight); }),
                 "Careless", "'weight'", "[2]");
  EXPECT_REFUSED(step_with([](ParameterUpdate& update) { update.state["m"] = update.grad; }),
                 "no state 'm'");
  EXPECT_TRUE(has_values(weight, {1, 2}));
}

}  // namespace
}  // namespace gnn::test
