#pragma once

#include <gnn/train/fit.h>

#include "cli/network.h"

namespace gnn::cli {

/// The figure by which a task is judged.
struct Score {
  static Score of(Task task);

  std::string key_for(std::string_view part) const { return std::string(part) + '_' + key; }
  /// "81.5 %" or "0.987".
  std::string show(double value, bool with_unit = true) const;

  const char *key, *name;
  Goal goal;
  bool is_percentage;
  double (*measure)(const Tensor& out, const Tensor& labels);
};

/// The data on which a model is scored: the one graph, or the validation and test graphs.
Batch scored_part(const Batch& data);

/// What `gnn train` records in each epoch, and `gnn eval` finds again.
Metrics scores_of(const Network& network, Task task, const Tensor& out, const Batch& data);

}  // namespace gnn::cli
