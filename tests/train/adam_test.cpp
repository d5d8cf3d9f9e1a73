#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/adam.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Adams);

struct AdamInDouble {
  Array weight, first, second;
  int steps = 0;

  explicit AdamInDouble(const Tensor& start)
      : weight(start), first(weight.shape), second(weight.shape) {}

  void step(const Array& grad, const AdamOptions& options) {
    ++steps;
    for (int64_t i = 0; i < weight.size(); ++i) {
      const double g = grad[i] + options.weight_decay * weight[i];
      first[i] = options.beta1 * first[i] + (1 - options.beta1) * g;
      second[i] = options.beta2 * second[i] + (1 - options.beta2) * g * g;
      weight[i] -= options.lr * first[i] / (1 - std::pow(options.beta1, steps)) /
                   (std::sqrt(second[i] / (1 - std::pow(options.beta2, steps))) + options.eps);
    }
  }
};

void step_with_gradient(Adam& adam, const Parameter& weight, const Tensor& grad,
                        LossScaler* scaler = nullptr) {
  adam.zero_grad();
  const Tensor loss = sum(weight.data().to(DType::Float32) * grad);
  (scaler != nullptr ? scaler->scale(loss) : loss).backward();
  scaler != nullptr ? adam.step(*scaler) : adam.step();
}

TEST_P(Adams, FollowTheRuleForManyParameters) {
  Cases cases;
  std::vector<Parameter> parameters;
  std::vector<AdamInDouble> references;
  for (int i = 0; i < 40; ++i) {  // more than one launch holds
    parameters.emplace_back(random({i == 3 ? 20000 : i}, cases));
    references.emplace_back(parameters.back());
  }
  AdamOptions options{.lr = 0.1, .beta1 = 0.8, .beta2 = 0.9, .eps = 1e-3, .weight_decay = 0.05};
  Adam adam(parameters, options);
  adam.add_parameters(parameters);
  for (int step = 0; step < 4; ++step) {
    adam.zero_grad();
    for (int i = step % 2; i < 40; ++i) {  // the first one misses some steps
      const Tensor grad = random(parameters[i].data().shape(), cases);
      parameters[i].data().backward(grad);
      references[i].step(Array(grad), options);
    }
    adam.step();
    adam.set_lr(options.lr /= 2);
  }
  for (int i = 0; i < 40; ++i) EXPECT_TRUE(is_close(parameters[i], references[i].weight)) << i;
}

TEST_P(Adams, KeepSmallUpdatesOnlyWithMasterWeights) {
  for (const bool masters : {true, false}) {
    const Parameter weight(floats({1}));
    Adam adam({weight}, {.lr = 1.0 / 8192});
    adam.set_master_weights(masters);
    for (int step = 0; step < 64; ++step) step_with_gradient(adam, weight, floats({1}));
    EXPECT_NEAR(weight.data().item(), masters || !is_half(dtype()) ? 1 - 1.0 / 128 : 1, 1e-5);
  }
}

TEST_P(Adams, StartFromAWeightThatWasAssigned) {
  const Parameter weight(floats({1}));
  Adam adam({weight}, {.lr = 0.5});
  step_with_gradient(adam, weight, floats({1}));
  weight.assign(tensor({8.0}));
  step_with_gradient(adam, weight, floats({1}));
  EXPECT_TRUE(is_close(weight, Array({1}, {8 - 0.5 / (1 + 1e-8)})));
}

TEST_P(Adams, SkipAStepThatOverflows) {
  const AdamOptions options{.lr = 0.25};
  const Parameter weight(floats({1, 2}));
  AdamInDouble reference(weight);
  Adam adam({weight}, options);
  LossScaler scaler({.init_scale = 1024, .growth_interval = 2});
  const auto good_step = [&](const Tensor& grad) {
    step_with_gradient(adam, weight, grad, &scaler);
    reference.step(Array(grad), options);
    EXPECT_TRUE(is_close(weight, reference.weight));
  };
  good_step(floats({1, -2}));
  const Tensor before = weight.data().clone();
  step_with_gradient(adam, weight, floats({1, INFINITY}), &scaler);
  EXPECT_TRUE(has_same_bits(weight, before));
  EXPECT_EQ(scaler.current_scale(), 512);
  EXPECT_EQ(adam.skipped_steps(), 1);
  good_step(floats({-3, 1}));  // right only if the moments and the step count stood still
  EXPECT_EQ(scaler.current_scale(), 512);
  good_step(floats({2, 2}));
  EXPECT_EQ(scaler.current_scale(), 1024);
}

TEST_P(Adams, NeverMakeAWeightInfinite) {
  const Parameter table(floats({1}));
  Adam adam({table});
  table.data()[indices({0, 0})].backward(floats({40000, 40000}));
  adam.step();
  EXPECT_NEAR(table.data().item(), 1, 0.01);
  EXPECT_EQ(adam.skipped_steps(), dtype() == DType::Float16 ? 1 : 0);
}

TEST(AdamOptions, AreChecked) {
  EXPECT_REFUSED(Adam({.lr = -1}), "learning rate", "-1");
  EXPECT_REFUSED(Adam({.beta2 = 1}), "beta");
  EXPECT_REFUSED(Adam().step(), "no parameters");
  EXPECT_REFUSED(LossScaler({.init_scale = 0}), "init_scale");
}

}  // namespace
}  // namespace gnn::test
