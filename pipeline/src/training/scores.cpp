#include "pipeline/src/training/scores.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/settings.h>
#include <gnn/ranks/parts.h>
#include <gnn/ranks/ranks.h>
#include <gnn/sparse/scatter.h>
#include <gnn/train/metrics.h>

#include <cmath>

#include "pipeline/src/json_text.h"

namespace gnn::pipeline {
namespace {

double rmse_of_known(const Tensor& out, const Tensor& labels) {
  const Tensor is_known = ~isnan(labels);
  const Tensor errors = where(is_known, out.to(DType::Float64) - labels.to(DType::Float64), 0);
  return std::sqrt(sum(square(errors)).item<double>() / sum(is_known).item<double>());
}

/// float64 [classes]: the sum of `values` over the rows of each class.
Tensor sum_by_class(const Tensor& values, const Tensor& labels, int64_t classes) {
  const Tensor own =
      scatter(local_rows(values).to(DType::Int64), local_rows(labels), {.dim_size = classes});
  return (is_part(labels) ? all_reduce(own) : own).to(DType::Float64);
}

Tensor count_by_class(const Tensor& labels, int64_t classes) {
  return sum_by_class(labels >= 0, labels, classes);
}

double mean_recall(const Tensor& out, const Tensor& labels) {
  const Tensor counts = count_by_class(labels, out.size(1));
  const Tensor hits = sum_by_class(argmax(out, 1) == labels, labels, out.size(1));
  return sum(hits / maximum(counts, 1)).item<double>() / sum(counts > 0).item<double>();
}

double share_of_rows(const Tensor& mask) {
  return static_cast<double>(sum(mask).item<int64_t>()) / static_cast<double>(mask.numel());
}

}  // namespace

Score Score::of(Task task) {
  if (task == Task::Regression) return {"rmse", "RMSE", Goal::Minimize, false, rmse_of_known};
  if (task == Task::MultiLabel) return {"roc_auc", "ROC-AUC", Goal::Maximize, true, roc_auc};
  return {"accuracy", "accuracy", Goal::Maximize, true, accuracy};
}

Score Score::of(const ModelSpec& spec) {
  if (spec.potential) return {"force_mae", "force MAE", Goal::Minimize, false, nullptr};
  if (!spec.typed || !spec.typed->predicts_links()) return of(spec.task);
  if (spec.typed->target == TypedSpec::Target::Ratings) return of(Task::Regression);
  if (spec.typed->target == TypedSpec::Target::Links)
    return {"auc", "AUC", Goal::Maximize, false, roc_auc};
  return {"mrr", "MRR", Goal::Maximize, false, nullptr};
}

std::string Score::show(double value, bool with_unit) const {
  if (!is_percentage) return fmt::format("{:.4g}", value);
  return fmt::format("{:.1f}{}", 100 * value, with_unit ? " %" : "");
}

Batch scored_part(const Batch& data) {
  return data.ptr.defined() ? data[data.val_mask | data.test_mask] : data;
}

Metrics scores_of(const Network& network, Task task, const Tensor& out, const Batch& data) {
  const Score score = Score::of(task);
  const Tensor val_out = out[data.val_mask];
  const Tensor val_labels = data.y[data.val_mask];
  return {{"val_loss", network.loss(val_out, val_labels).item<double>()},
          {score.key_for("val"), score.measure(val_out, val_labels)},
          {score.key_for("test"), score.measure(out[data.test_mask], data.y[data.test_mask])}};
}

double selection_score(const Network& network, const Tensor& out, const Tensor& labels,
                       const Tensor& weights) {
  // Less than one more right row adds.
  const double tie_break =
      0.5 / static_cast<double>(labels.numel() * (weights.defined() ? out.size(1) : 1)) /
      (1 + network.loss(out, labels, weights).item());
  return (weights.defined() ? mean_recall(out, labels) : accuracy(out, labels)) + tie_break;
}

Tensor balancing_weights(const ModelSpec& spec, const Tensor& train_labels) {
  if (spec.task == Task::Regression)
    throw UsageError("--balance weighs classes, and a regression has none");
  if (spec.task == Task::MultiLabel) {
    const auto count = [&](int label) {
      return maximum(sum(train_labels == label, 0), 1).to(train_labels.dtype());
    };
    return count(0) / count(1);
  }
  const Tensor counts = count_by_class(train_labels, spec.outputs);
  return (sum(counts) / sum(counts > 0).to(DType::Float64) / maximum(counts, 1)).to(DType::Float32);
}

TestScores::TestScores(const ModelSpec& spec, const Tensor& train_labels) : spec_(spec) {
  if (spec.task == Task::Classification) {
    majority_ = argmax(count_by_class(train_labels, spec.outputs), 0).item<int64_t>();
    positive_ = 1 - majority_;
    return;
  }
  const Tensor is_known = ~isnan(train_labels);
  mean_target_ =
      sum(where(is_known, train_labels, 0), 0) / maximum(sum(is_known, 0), 1).to(DType::Float32);
}

Metrics TestScores::measure(const Tensor& out, const Tensor& labels) const {
  if (spec_.task == Task::Regression)
    return {{"baseline_rmse", rmse_of_known(mean_target_, labels)}};
  if (spec_.task == Task::MultiLabel) {
    if (is_part(labels)) return measure(gather_whole(out), gather_whole(labels));
    const Tensor is_known = ~isnan(flatten(labels));
    return {
        {"test_average_precision", average_precision(out, labels)},
        {"test_f1", f1_score(flatten(out)[is_known], flatten(labels)[is_known], Average::Micro)}};
  }
  Metrics scores = {{"majority_accuracy", share_of_rows(labels == majority_)},
                    {"test_balanced_accuracy", mean_recall(out, labels)}};
  // F1 takes a count for each pair of classes.
  constexpr int64_t kMaxClassesForF1 = 4096;
  if (spec_.outputs <= kMaxClassesForF1) scores["test_f1"] = f1_score(out, labels);
  const double majority = scores["majority_accuracy"];
  if (spec_.outputs != 2 || majority == 0 || majority == 1) return scores;
  const Tensor logits = upcast(out);
  const Tensor odds = logits.select(1, positive_) - logits.select(1, majority_);
  const Tensor is_positive = (labels == positive_).to(DType::Float32);
  scores["test_roc_auc"] = roc_auc(odds, is_positive);
  scores["test_average_precision"] = average_precision(odds, is_positive);
  return scores;
}

std::string TestScores::name_of(int64_t label) const {
  return spec_.class_names().empty() ? std::to_string(label)
                                     : json_text(spec_.class_names().at(label));
}

std::string TestScores::show(const Metrics& scores) const {
  if (spec_.task == Task::Regression) {
    return fmt::format("\nAlways answering the training mean gives {:.4g}",
                       scores.at("baseline_rmse"));
  }
  const auto part = [&](const char* before, const char* key, const std::string& after = "") {
    return scores.contains(key) ? fmt::format("{} {:.1f} %{}", before, 100 * scores.at(key), after)
                                : "";
  };
  if (spec_.task == Task::MultiLabel) {
    return part("\nAverage precision", "test_average_precision") + part(", micro F1", "test_f1");
  }
  return fmt::format("\nAlways answering the majority class, {}, gives {:.1f} %",
                     name_of(majority_), 100 * scores.at("majority_accuracy")) +
         part("\nBalanced accuracy", "test_balanced_accuracy") + part(", macro F1", "test_f1") +
         part(", ROC-AUC", "test_roc_auc") +
         part(", average precision", "test_average_precision",
              spec_.outputs == 2 ? " for " + name_of(positive_) : "");
}

}  // namespace gnn::pipeline
