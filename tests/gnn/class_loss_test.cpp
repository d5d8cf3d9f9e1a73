#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/softmax.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Softmax);
GNN_SUITE_ON_ALL_TARGETS(ClassLoss);

Array log_probabilities(const Arrays& in) {
  Array out = in[0];
  for (int64_t row = 0; row < out.rows(); ++row) {
    double total = 0;
    for (int64_t c = 0; c < out.width(); ++c) out(row, c) -= in[0](row, 0);
    for (int64_t c = 0; c < out.width(); ++c) total += std::exp(out(row, c));
    for (int64_t c = 0; c < out.width(); ++c) out(row, c) -= std::log(total);
  }
  return out;
}

Array probabilities(const Arrays& in) {
  Array out = log_probabilities(in);
  for (double& value : out.values) value = std::exp(value);
  return out;
}

TEST_P(Softmax, AgreesAtEveryWidth) {
  Cases cases;
  for (const int64_t width : {1, 2, 7, 40}) {
    const Tensor x = random({5, width}, cases, -2, 2);
    EXPECT_TRUE(agrees([](auto& in) { return log_softmax(in[0]); }, log_probabilities, {x}));
    EXPECT_TRUE(agrees([](auto& in) { return softmax(in[0].t(), 0).t(); }, probabilities, {x}));
  }
  for (const Shape& shape : {Shape{300, 17}, Shape{3, 5000}, Shape{0, 3}}) {
    const Tensor x = random(shape, cases);
    EXPECT_TRUE(is_close(log_softmax(x), log_probabilities({Array(x)})));
  }
}

TEST_P(Softmax, SurvivesLargeAndInfiniteInputs) {
  EXPECT_TRUE(has_values(softmax(floats({1000, 1000})), {0.5, 0.5}));
  EXPECT_TRUE(has_values(softmax(floats({-INFINITY, 50})), {0, 1}));
}

TEST_P(ClassLoss, AgreesAndPassesOverIgnoredRows) {
  Cases cases;
  const Indices labels = {2, 0, -100, 3, 3};
  const auto mean_loss = [&](const Array& scores) {
    Array loss;
    for (const int row : {0, 1, 3, 4}) loss[0] -= scores(row, labels[row]) / 4;
    return loss;
  };
  const Tensor x = random({5, 4}, cases, -2, 2);
  EXPECT_TRUE(agrees([&](auto& in) { return nll_loss(in[0], indices(labels)); },
                     [&](auto& in) { return mean_loss(in[0]); }, {x}));
  EXPECT_TRUE(
      agrees([&](auto& in) { return cross_entropy(in[0], indices(labels).to(DType::Int32)); },
             [&](auto& in) { return mean_loss(log_probabilities(in)); }, {x}));
  EXPECT_EQ(cross_entropy(x, indices(labels)).dtype(), wide());
}

TEST_P(ClassLoss, WeighsEachRowByItsClass) {
  Cases cases;
  for (const Shape& shape : {Shape{5, 4}, Shape{700, 41}}) {
    Indices labels(shape[0]);
    for (int64_t row = 0; row < shape[0]; ++row) labels[row] = row == 2 ? -100 : row * 7 % shape[1];
    const Array weight(random({shape[1]}, cases, 0.5, 3));
    const Tensor x = random(shape, cases, -2, 2);
    for (const Reduction reduction : {Reduction::Mean, Reduction::Sum, Reduction::None}) {
      const auto expected = [&](const Arrays& in) {
        const Array scores = log_probabilities(in);
        Array each({shape[0]}), total;
        double weights = 0;
        for (int64_t row = 0; row < shape[0]; ++row) {
          if (labels[row] < 0) continue;
          total[0] += each[row] = -weight[labels[row]] * scores(row, labels[row]);
          weights += weight[labels[row]];
        }
        if (reduction == Reduction::Mean) total[0] /= weights;
        return reduction == Reduction::None ? each : total;
      };
      const ClassLossOptions options = {.reduction = reduction, .weight = make(weight)};
      EXPECT_TRUE(agrees([&](auto& in) { return cross_entropy(in[0], indices(labels), options); },
                         expected, {x}, {.order = shape[0] > 5 ? 1 : 2}));
    }
  }
  EXPECT_REFUSED(
      cross_entropy(zeros({1, 3}, dtype(), device()), indices({0}), {.weight = floats({1})}),
      "each of the 3 classes");
}

TEST_P(ClassLoss, ChecksLabelsAgainOnceTheyChange) {
  const Tensor x = zeros({2, 3}, dtype(), device());
  Tensor labels = indices({0, 2});
  EXPECT_NEAR(cross_entropy(x, labels).item(), std::log(3), 1e-6);
  EXPECT_REFUSED(cross_entropy(x.slice(1, 0, 2), labels), "label 2 in row 1");
  labels.fill_(5);
  EXPECT_REFUSED(cross_entropy(x, labels), "label 5 in row 0");
}

TEST_P(ClassLoss, ReducesAsAsked) {
  const Tensor x = floats({-1, -2, -3, -4}).reshape({2, 2});
  EXPECT_TRUE(has_values(nll_loss(x, indices({1, 0}), {.reduction = Reduction::None}), {2, 3}));
  EXPECT_TRUE(has_values(nll_loss(x, indices({1, 0}), {.reduction = Reduction::Sum}), {5}));
  EXPECT_TRUE(has_values(nll_loss(x, indices({1, 0}), {.ignore_index = 0}), {2}));
}

TEST_P(ClassLoss, NamesBadLabels) {
  const Tensor x = zeros({2, 3}, dtype(), device());
  EXPECT_REFUSED(cross_entropy(x, indices({0, 3})), "cross_entropy", "label 3 in row 1", "[0, 3)");
  EXPECT_REFUSED(nll_loss(x, indices({-1, 0})), "label -1");
  EXPECT_REFUSED(nll_loss(x, floats({0, 1})), "nll_loss", std::string(to_string(dtype())));
  EXPECT_REFUSED(nll_loss(x, indices({0})), "[2, 3]", "[1]");
}

}  // namespace
}  // namespace gnn::test
