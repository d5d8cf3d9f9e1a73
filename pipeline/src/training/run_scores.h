#pragma once

#include <gnn/pipeline/run_training.h>

#include "pipeline/src/training/scores.h"

namespace gnn::pipeline {

/// What the runs of one call of run_training have reached.
struct RunScores {
  /// By the keys of TrainingResult::scores.
  Metrics means(const Score& score) const;
  /// 0 if no epoch ran here.
  double median_step_ms() const;

  /// One for each run.
  std::vector<double> test_score, val_score, final_loss;
  std::vector<double> step_ms;  ///< of every epoch that ran here
  Metrics test_scores;          ///< the means over the runs
  bool is_finished = true;
  int64_t epochs = 0;  ///< of the last run
};

std::string summary_of(const TrainingResult& result, int planned_epochs, const Score& score,
                       const std::string& other_scores);

}  // namespace gnn::pipeline
