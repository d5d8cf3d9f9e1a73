#include <gnn/backprop/grad.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Math);

Reference each(const std::function<double(double, double)>& function) {
  return [function](const Arrays& in) {
    Array out = in[0];
    for (int64_t i = 0; i < out.size(); ++i) out[i] = function(in[0][i], in.back()[i]);
    return out;
  };
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

struct Function {
  const char* name;
  Tensor (*op)(const Tensor&);
  double (*reference)(double);
  bool needs_positive = false;
};

const Function kFunctions[] = {
    {"exp", exp, std::exp},
    {"expm1", expm1, std::expm1},
    {"log", log, std::log, true},
    {"log1p", log1p, std::log1p, true},
    {"sqrt", sqrt, std::sqrt, true},
    {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }, true},
    {"reciprocal", reciprocal, [](double x) { return 1 / x; }, true},
    {"sin", sin, std::sin},
    {"cos", cos, std::cos},
    {"erf", erf, std::erf},
    {"square", square, [](double x) { return x * x; }},
    {"abs", abs, std::fabs},
    {"sign", sign, [](double x) { return x > 0 ? 1.0 : -1.0; }},
    {"floor", floor, std::floor},
    {"ceil", ceil, std::ceil},
    {"round", round, std::rint},
    {"cube", [](const Tensor& x) { return pow(x, 3); }, [](double x) { return x * x * x; }},
    {"clamp", [](const Tensor& x) { return clamp(x, -1, 0.5); },
     [](double x) { return std::clamp(x, -1.0, 0.5); }},
    {"tanh", tanh, std::tanh},
    {"sigmoid", sigmoid, logistic},
    {"silu", silu, [](double x) { return x * logistic(x); }},
    {"gelu", gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
    {"elu", [](const Tensor& x) { return elu(x, 0.5); },
     [](double x) { return x > 0 ? x : std::expm1(x) / 2; }},
    {"leaky_relu", [](const Tensor& x) { return leaky_relu(x, 0.25); },
     [](double x) { return x > 0 ? x : x / 4; }},
    {"softplus", [](const Tensor& x) { return softplus(x, 2); },
     [](double x) { return std::log1p(std::exp(2 * x)) / 2; }}};

TEST_P(Math, FunctionsAgreeToTheSecondDerivative) {
  Cases cases;
  for (const Function& function : kFunctions) {
    const Tensor x =
        function.needs_positive ? random({37}, cases, 0.5, 3) : make(cases.distinct({37}));
    EXPECT_TRUE(agrees([&](auto& in) { return function.op(in[0]); },
                       each([&](double a, double) { return function.reference(a); }), {x}))
        << function.name;
  }
}

TEST_P(Math, FunctionsOfTwoTensorsAgree) {
  Cases cases;
  EXPECT_TRUE(agrees([](auto& in) { return pow(in[0], in[1]); },
                     each([](double a, double b) { return std::pow(a, b); }),
                     {random({9}, cases, 0.5, 2), random({9}, cases)}));
  EXPECT_TRUE(agrees([](auto& in) { return remainder(in[0], in[1]); },
                     each([](double a, double b) { return a - b * std::floor(a / b); }),
                     {floats({7.25, -7.25, 7.25}), floats({2, 2, -2})}));
  EXPECT_TRUE(has_values(remainder(indices({7, -7, 7}), indices({2, 2, 0})), {1, 1, 0}));
}

TEST_P(Math, ActivationsAndTheirGradientsStayFiniteInTheTails) {
  const Tensor x = floats({-1000, 1000}).requires_grad_();
  for (const Tensor& y : {sigmoid(x), tanh(x), silu(x), gelu(x), elu(x), softplus(x)}) {
    for (const bool create_graph : {true, false}) {
      const Tensor derivative = grad(sum(y), x, {.create_graph = create_graph});
      EXPECT_TRUE(all(isfinite(y) & isfinite(derivative)).item<bool>());
    }
  }
  const Tensor odd = floats({1, INFINITY, NAN});
  EXPECT_TRUE(has_values(isnan(odd), {0, 0, 1}));
  EXPECT_TRUE(has_values(isinf(odd), {0, 1, 0}));
  EXPECT_TRUE(has_values(isfinite(odd), {1, 0, 0}));
  EXPECT_REFUSED(exp(indices({1})), "exp", "int64");
}

TEST_P(Math, LossesAgreeAndRefuseShapesThatWouldBroadcast) {
  Cases cases;
  const Tensors pair = {make(cases.distinct({4, 3})), random({4, 3}, cases, 0, 1)};
  using Loss = Tensor (*)(const Tensor&, const Tensor&, const LossOptions&);
  const std::pair<Loss, double (*)(double, double)> losses[] = {
      {mse_loss, [](double x, double y) { return (x - y) * (x - y); }},
      {l1_loss, [](double x, double y) { return std::abs(x - y); }},
      {binary_cross_entropy_with_logits, [](double x, double y) {
         return -y * std::log(logistic(x)) - (1 - y) * std::log(logistic(-x));
       }}};
  for (const auto& entry : losses) {
    const Loss loss = entry.first;
    EXPECT_TRUE(agrees([&](auto& in) { return loss(in[0], in[1], {Reduction::None}); },
                       each(entry.second), pair));
    const Tensor total = sum(loss(pair[0], pair[1], {Reduction::None}));
    EXPECT_EQ(total.dtype(), wide());
    EXPECT_TRUE(is_close(loss(pair[0], pair[1], {Reduction::Sum}), Array(total)));
    EXPECT_TRUE(is_close(loss(pair[0], pair[1], {Reduction::Mean}), Array(total / 12)));
    EXPECT_REFUSED(loss(floats({1, 2}), floats({1, 2}).unsqueeze(1), {Reduction::Mean}), "[2, 1]",
                   "[2]");
  }
  EXPECT_TRUE(has_values(
      binary_cross_entropy_with_logits(floats({1000, -1000}), floats({1, 1}), {Reduction::None}),
      {0, 1000}));
}

TEST_P(Math, WeighThePositivesOfEachClass) {
  Cases cases;
  const Tensors inputs = {random({4, 3}, cases, -3, 3), random({4, 3}, cases, 0, 1),
                          floats({0.5, 1, 7})};
  const Op op = [](const Tensors& in) {
    return binary_cross_entropy_with_logits(in[0], in[1], {.pos_weight = in[2]});
  };
  const Reference reference = [](const Arrays& in) {
    double total = 0;
    for (int64_t i = 0; i < 12; ++i) {
      const double x = in[0][i], y = in[1][i];
      total -= in[2][i % 3] * y * std::log(logistic(x)) + (1 - y) * std::log(logistic(-x));
    }
    return Array({}, {total / 12});
  };
  EXPECT_TRUE(agrees(op, reference, inputs));
  EXPECT_REFUSED(op({inputs[0], inputs[1], floats({1, 2})}), "pos_weight", "[2]", "[4, 3]");
  EXPECT_REFUSED(mse_loss(inputs[0], inputs[1], {.pos_weight = inputs[2]}), "pos_weight");
}

TEST(Factories, MakeRangesAndIdentities) {
  EXPECT_TRUE(has_same_bits(arange(5, 0, -2), tensor({5, 3, 1})));
  EXPECT_TRUE(has_same_bits(arange(0, 1, 0.25), tensor({0.0, 0.25, 0.5, 0.75})));
  EXPECT_TRUE(has_values(eye(2), {1, 0, 0, 1}));
  EXPECT_TRUE(has_same_bits(full_like(arange(2), 7), tensor({7, 7})));
  EXPECT_REFUSED(arange(0, 1, 0), "arange", "steps of 0");
}

}  // namespace
}  // namespace gnn::test
