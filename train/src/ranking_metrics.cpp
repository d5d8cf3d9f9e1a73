#include <gnn/train/metrics.h>

#include <cmath>

#include "gnn/src/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

/// How many negatives pass a positive, and how many tie with it.
struct Standing {
  double passed_by, tied;
};

/// The mean of `worth` over the positives. Each has `width` negatives of its own, if that is given.
template <class Worth>
double mean_standing(const std::vector<float>& positives, std::vector<float> negatives,
                     std::optional<int64_t> width, const Worth& worth) {
  const auto is_nan = [](float score) { return std::isnan(score); };
  if (std::ranges::any_of(positives, is_nan) || std::ranges::any_of(negatives, is_nan)) return NAN;
  if (!width) std::ranges::sort(negatives);
  double total = 0;
  for (size_t i = 0; i < positives.size(); ++i) {
    const float score = positives[i];
    if (width) {
      const std::span own(negatives.data() + i * *width, *width);
      const auto above = std::ranges::count_if(own, [&](float other) { return other > score; });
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
  return mean_standing(positive.to_vector(), negative.to_vector(),
                       is_shared ? std::nullopt : std::optional(negative.size(1)), worth);
}

}  // namespace

double roc_auc(const Tensor& scores, const Tensor& labels) {
  GNN_CHECK(scores.shape() == labels.shape() && (scores.dim() == 1 || scores.dim() == 2), "roc_auc",
            "needs scores and labels of one shape, [n] or [n, tasks], got {} and {}",
            describe(scores), describe(labels));
  const std::vector<float> values = scores.to_vector();
  const std::vector<float> actual = labels.to_vector();
  const size_t tasks = scores.dim() == 2 ? scores.size(1) : 1;
  double total = 0;
  int scored = 0;
  for (size_t task = 0; task < tasks; ++task) {
    std::vector<float> positives, negatives;
    for (size_t i = task; i < actual.size(); i += tasks) {
      if (std::isnan(actual[i])) continue;
      GNN_CHECK(actual[i] == 0 || actual[i] == 1, "roc_auc", "a label must be 0 or 1, got {}",
                actual[i]);
      (actual[i] == 1 ? positives : negatives).push_back(values[i]);
    }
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
