#pragma once

#include "pipeline/src/training/chart.h"
#include "pipeline/src/training/scores.h"

namespace gnn::pipeline {

struct Report {
  std::string title, config;
  Score score;
  /// If empty, the classes are their numbers.
  std::vector<std::string> class_names;
  /// The result, or why there is none.
  std::string outcome = {};
  std::vector<std::vector<EpochRecord>> runs = {};
  /// Of the test rows at each run's best epoch, summed. It may be undefined.
  Tensor confusion = {};
  /// Of the test data at the last run's best epoch.
  std::vector<Parity> parity = {};
};

/// One page that needs no other file, and no script.
std::string to_html(const Report& report);

}  // namespace gnn::pipeline
