#include "pipeline/src/training/run_scores.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnn::pipeline {
namespace {

double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Of the sample; 0 for one value.
double standard_deviation(const std::vector<double>& values) {
  const double middle = average(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  return std::sqrt(squares / std::max(1.0, static_cast<double>(values.size()) - 1));
}

}  // namespace

Metrics RunScores::means(const Score& score) const {
  Metrics all = test_scores;
  all[score.key_for("test")] = average(test_score);
  all[score.key_for("test") + "_std"] = standard_deviation(test_score);
  all[score.key_for("val")] = average(val_score);
  all["final_loss"] = average(final_loss);
  return all;
}

double RunScores::median_step_ms() const {
  if (step_ms.empty()) return 0;
  std::vector<double> sorted = step_ms;
  std::ranges::sort(sorted);
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

std::string summary_of(const TrainingResult& result, int planned_epochs, const Score& score,
                       const std::string& other_scores) {
  const std::string key = score.key_for("test");
  const std::string spread = fmt::format(
      " ± {} over {} runs,", score.show(result.scores.at(key + "_std"), false), result.runs);
  const bool stopped_early = result.runs == 1 && result.epochs < planned_epochs;
  return fmt::format(
      "Test {} {}{} at the best validation epoch{}\n"
      "Final loss {:.4f}{}, {}{:.1f} MB at the peak",
      score.name, score.show(result.scores.at(key)), result.runs > 1 ? spread : "", other_scores,
      result.scores.at("final_loss"),
      stopped_early ? fmt::format(" at the early stop after epoch {}", result.epochs) : "",
      result.step_ms > 0 ? fmt::format("{:.3g} ms a step, ", result.step_ms) : "", result.peak_mb);
}

}  // namespace gnn::pipeline
