#pragma once

#include <gnn/train/fit.h>

#include "pipeline/src/models/network.h"

namespace gnn::pipeline {

/// The figure by which a task is judged.
struct Score {
  static Score of(Task task);
  static Score of(const ModelSpec& spec);

  std::string key_for(std::string_view part) const { return std::string(part) + '_' + key; }
  /// "81.5 %" or "0.987".
  std::string show(double value, bool with_unit = true) const;

  const char *key, *name;
  Goal goal;
  bool is_percentage;
  /// Null for triples and atoms.
  double (*measure)(const Tensor& out, const Tensor& labels);
};

/// The data on which a model is scored: the one graph, or the validation and test graphs.
Batch scored_part(const Batch& data);

/// What `gnn train` records in each epoch, and `gnn eval` finds again.
Metrics scores_of(const Network& network, Task task, const Tensor& out, const Batch& data);

/// The key of selection_score() among an epoch's metrics.
inline constexpr const char* kSelectionKey = "val_selection";

/// Picks a classifier's best epoch: the accuracy, or with class `weights` the mean of the classes'
/// recalls, and among epochs that tie the lowest loss.
double selection_score(const Network& network, const Tensor& out, const Tensor& labels,
                       const Tensor& weights);

/// What `--balance` gives to Network::loss, on the labels' device.
Tensor balancing_weights(const ModelSpec& spec, const Tensor& train_labels);

/// The scores that show whether a model beats one that always gives the same answer.
class TestScores {
 public:
  /// `spec` must outlive it.
  TestScores(const ModelSpec& spec, const Tensor& train_labels);

  Metrics measure(const Tensor& out, const Tensor& labels) const;
  /// A line or two, each with its line end before it.
  std::string show(const Metrics& scores) const;

 private:
  std::string name_of(int64_t label) const;

  const ModelSpec& spec_;
  /// The most common class in training, and of two classes the other.
  int64_t majority_ = 0, positive_ = 1;
  Tensor mean_target_;
};

}  // namespace gnn::pipeline
