// Metrics of predicted classes and values. Those of rankings are in ranking_metrics.cpp.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/metrics.h>

#include <cmath>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

void require_classes(std::string_view op, const Tensor& scores, const Tensor& labels) {
  GNN_CHECK(scores.dim() == 2 && scores.size(0) > 0 && labels.shape() == Shape{scores.size(0)} &&
                is_integer(labels.dtype()),
            op, "needs scores [n, classes] and integer labels [n], with n > 0, got {} and {}",
            describe(scores), describe(labels));
}

void require_pairs(std::string_view op, const Tensor& a, const Tensor& b) {
  GNN_CHECK(a.shape() == b.shape() && a.numel() > 0, op,
            "needs two tensors of one shape that are not empty, got {} and {}", describe(a),
            describe(b));
}

bool holds_nan(const Tensor& scores) {
  return scores.is_floating() && std::isnan(amax(scores.detach()).item());
}

/// The rows of two tensors that this rank counts, which are all unless one is a part.
class CountedRows {
 public:
  CountedRows(const Tensor& a, const Tensor& b) : rows_(rows_of(is_part(a) ? a : b)) {}

  template <class T>
  std::vector<T> read(std::string_view op, const Tensor& x) const {
    return (rows_ ? rows_in(op, x.detach(), *rows_) : x).to_vector<T>();
  }
  Tensor total(const Tensor& own) const { return rows_ ? sum_of_ranks(own) : own; }
  double total(double own) const {
    return rows_ ? total(tensor<double>({own})).item<double>() : own;
  }

 private:
  RowSetPtr rows_;
};

template <class Visit>
void each_prediction(std::string_view op, const Tensor& scores, const Tensor& labels,
                     const Visit& visit) {
  require_classes(op, scores, labels);
  const CountedRows rows(scores, labels);
  const std::vector<int64_t> predicted = rows.read<int64_t>(op, argmax(scores, 1));
  const std::vector<int64_t> actual = rows.read<int64_t>(op, labels);
  for (size_t i = 0; i < actual.size(); ++i) {
    GNN_CHECK(actual[i] >= 0 && actual[i] < scores.size(1), op,
              "label {} in row {} is outside [0, {})", actual[i], i, scores.size(1));
    visit(actual[i], predicted[i]);
  }
}

struct ClassCounts {
  double right = 0, actual = 0, predicted = 0;

  double f1() const { return right > 0 ? 2 * right / (actual + predicted) : 0; }
};

std::vector<ClassCounts> count_one_of_many(const Tensor& scores, const Tensor& labels) {
  require_classes("f1_score", scores, labels);
  std::vector<ClassCounts> classes(scores.size(1));
  each_prediction("f1_score", scores, labels, [&](int64_t actual, int64_t predicted) {
    ++classes[actual].actual;
    ++classes[predicted].predicted;
    classes[actual].right += actual == predicted ? 1 : 0;
  });
  return classes;
}

std::vector<ClassCounts> count_each_of_many(const Tensor& scores, const Tensor& labels) {
  require_pairs("f1_score", scores, labels);
  require_floating("f1_score", scores);
  std::vector<ClassCounts> classes(scores.dim() > 1 ? scores.size(-1) : 1);
  const CountedRows rows(scores, labels);
  const std::vector<double> logits = rows.read<double>("f1_score", scores);
  const std::vector<double> actual = rows.read<double>("f1_score", labels);
  for (size_t i = 0; i < actual.size(); ++i) {
    GNN_CHECK(actual[i] == 0 || actual[i] == 1, "f1_score",
              "labels of the scores' shape must be 0 or 1, got {}", actual[i]);
    ClassCounts& counts = classes[i % classes.size()];
    counts.actual += actual[i];
    counts.predicted += logits[i] > 0 ? 1 : 0;
    counts.right += logits[i] > 0 ? actual[i] : 0;
  }
  return classes;
}

std::vector<ClassCounts> count_classes(const Tensor& scores, const Tensor& labels) {
  std::vector<ClassCounts> classes = scores.dim() == labels.dim()
                                         ? count_each_of_many(scores, labels)
                                         : count_one_of_many(scores, labels);
  std::vector<double> own;
  for (const ClassCounts& counts : classes)
    own.insert(own.end(), {counts.right, counts.actual, counts.predicted});
  const std::vector all = CountedRows(scores, labels).total(tensor(own)).to_vector<double>();
  for (size_t i = 0; i < classes.size(); ++i)
    classes[i] = {all[3 * i], all[3 * i + 1], all[3 * i + 2]};
  return classes;
}

template <class Term>
double mean_of_errors(std::string_view op, const Tensor& predicted, const Tensor& target,
                      const Term& term) {
  require_pairs(op, predicted, target);
  const CountedRows rows(predicted, target);
  const std::vector<double> a = rows.read<double>(op, predicted);
  const std::vector<double> b = rows.read<double>(op, target);
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += term(static_cast<double>(a[i]) - b[i]);
  return rows.total(total) / static_cast<double>(target.numel());
}

}  // namespace

double accuracy(const Tensor& scores, const Tensor& labels) {
  int64_t right = 0;
  each_prediction("accuracy", scores, labels,
                  [&](int64_t actual, int64_t predicted) { right += actual == predicted ? 1 : 0; });
  if (holds_nan(scores)) return NAN;
  return CountedRows(scores, labels).total(static_cast<double>(right)) /
         static_cast<double>(labels.numel());
}

Tensor confusion_matrix(const Tensor& scores, const Tensor& labels) {
  require_classes("confusion_matrix", scores, labels);
  GNN_CHECK(!holds_nan(scores), "confusion_matrix", "a score is NaN, and so predicts no class");
  const int64_t classes = scores.size(1);
  Tensor counts = zeros({classes, classes}, DType::Int64);
  auto* cells = address<int64_t>(counts);
  each_prediction("confusion_matrix", scores, labels, [&](int64_t actual, int64_t predicted) {
    ++cells[actual * classes + predicted];
  });
  return CountedRows(scores, labels).total(counts);
}

double f1_score(const Tensor& scores, const Tensor& labels, Average average) {
  ClassCounts all;
  double total = 0;
  double weights = 0;
  for (const ClassCounts& counts : count_classes(scores, labels)) {
    all = {all.right + counts.right, all.actual + counts.actual, all.predicted + counts.predicted};
    const double occurs = counts.actual + counts.predicted > 0 ? 1 : 0;
    const double weight = average == Average::Weighted ? counts.actual : occurs;
    total += weight * counts.f1();
    weights += weight;
  }
  if (holds_nan(scores)) return NAN;
  return average == Average::Micro || weights == 0 ? all.f1() : total / weights;
}

double mae(const Tensor& predicted, const Tensor& target) {
  return mean_of_errors("mae", predicted, target, [](double error) { return std::abs(error); });
}

double rmse(const Tensor& predicted, const Tensor& target) {
  return std::sqrt(
      mean_of_errors("rmse", predicted, target, [](double error) { return error * error; }));
}

}  // namespace gnn
