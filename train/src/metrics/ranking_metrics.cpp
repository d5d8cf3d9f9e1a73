#include <gnn/ranks/parts.h>
#include <gnn/train/metrics.h>

#include <cmath>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

bool has_nan(const std::vector<double>& scores) {
  return std::ranges::any_of(scores, [](double score) { return std::isnan(score); });
}

/// How many negatives pass a positive, and how many tie with it.
struct Standing {
  double passed_by, tied;
};

/// The mean of `worth` over the positives. Each has `width` negatives of its own, if that is given.
template <class Worth>
double mean_standing(const std::vector<double>& positives, std::vector<double> negatives,
                     std::optional<int64_t> width, const Worth& worth) {
  if (has_nan(positives) || has_nan(negatives)) return NAN;
  if (!width) std::ranges::sort(negatives);
  double total = 0;
  for (size_t i = 0; i < positives.size(); ++i) {
    const double score = positives[i];
    if (width) {
      const std::span own(negatives.data() + i * *width, *width);
      const auto above = std::ranges::count_if(own, [&](double other) { return other > score; });
      total += worth(Standing{static_cast<double>(above),
                              static_cast<double>(std::ranges::count(own, score))});
    } else {
      const auto [first, last] = std::equal_range(negatives.begin(), negatives.end(), score);
      total += worth(
          Standing{static_cast<double>(negatives.end() - last), static_cast<double>(last - first)});
    }
  }
  return total / static_cast<double>(positives.size());
}

template <class Worth>
double ranked(std::string_view op, const Tensor& positive, const Tensor& negative,
              const Worth& worth) {
  const bool is_shared = negative.dim() == 1;
  GNN_CHECK(positive.dim() == 1 && positive.numel() > 0 &&
                (is_shared || (negative.dim() == 2 && negative.size(0) == positive.size(0))),
            op, "needs positive scores [n], with n > 0, and negative [m] or [n, m], got {} and {}",
            describe(positive), describe(negative));
  return mean_standing(positive.to_vector<double>(), negative.to_vector<double>(),
                       is_shared ? std::nullopt : std::optional(negative.size(1)), worth);
}

/// The scores of one task, by their labels.
struct ScoresByLabel {
  std::vector<double> positives, negatives;
};

std::vector<ScoresByLabel> split_by_label(std::string_view op, const Tensor& scores,
                                          const Tensor& labels) {
  GNN_CHECK(scores.shape() == labels.shape() && (scores.dim() == 1 || scores.dim() == 2), op,
            "needs scores and labels of one shape, [n] or [n, tasks], got {} and {}",
            describe(scores), describe(labels));
  const std::vector<double> values = gather_whole(scores).to_vector<double>();
  const std::vector<double> actual = gather_whole(labels).to_vector<double>();
  std::vector<ScoresByLabel> tasks(scores.dim() == 2 ? scores.size(1) : 1);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i])) continue;
    GNN_CHECK(actual[i] == 0 || actual[i] == 1, op, "a label must be 0 or 1, got {}", actual[i]);
    ScoresByLabel& task = tasks[i % tasks.size()];
    (actual[i] == 1 ? task.positives : task.negatives).push_back(values[i]);
  }
  return tasks;
}

double average_precision_of(ScoresByLabel task) {
  if (has_nan(task.positives) || has_nan(task.negatives)) return NAN;
  std::ranges::sort(task.positives);
  std::ranges::sort(task.negatives);
  const auto reaching = [](const std::vector<double>& sorted, double score) {
    return static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, score));
  };
  double total = 0;
  for (const double score : task.positives) {
    const double right = reaching(task.positives, score);
    total += right / (right + reaching(task.negatives, score));
  }
  return total / static_cast<double>(task.positives.size());
}

}  // namespace

double roc_auc(const Tensor& scores, const Tensor& labels) {
  double total = 0;
  int scored = 0;
  for (auto& [positives, negatives] : split_by_label("roc_auc", scores, labels)) {
    if (positives.empty() || negatives.empty()) continue;
    const auto count = static_cast<double>(negatives.size());
    total += mean_standing(positives, std::move(negatives), std::nullopt, [&](Standing standing) {
      return 1 - (standing.passed_by + standing.tied / 2) / count;
    });
    ++scored;
  }
  GNN_CHECK(scored > 0, "roc_auc", "needs both a positive and a negative label");
  return total / scored;
}

double average_precision(const Tensor& scores, const Tensor& labels) {
  double total = 0;
  int scored = 0;
  for (ScoresByLabel& task : split_by_label("average_precision", scores, labels)) {
    if (task.positives.empty()) continue;
    total += average_precision_of(std::move(task));
    ++scored;
  }
  GNN_CHECK(scored > 0, "average_precision", "needs a positive label");
  return total / scored;
}

double hits_at_k(const Tensor& positive, const Tensor& negative, int64_t k) {
  GNN_CHECK(k > 0, "hits_at_k", "k must be at least 1, got {}", k);
  return ranked("hits_at_k", positive, negative, [&](Standing standing) {
    return standing.passed_by + standing.tied < static_cast<double>(k) ? 1.0 : 0.0;
  });
}

double mrr(const Tensor& positive, const Tensor& negative) {
  return ranked("mrr", positive, negative,
                [](Standing standing) { return 1 / (1 + standing.passed_by + standing.tied / 2); });
}

}  // namespace gnn
