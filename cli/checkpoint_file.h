#pragma once

#include "cli/commands.h"
#include "cli/run_config.h"
#include "cli/scores.h"

namespace gnn::cli {

/// What `--checkpoint`, `--checkpoint-every` and `--resume` ask of a run. Without them, nothing.
class CheckpointFile {
 public:
  explicit CheckpointFile(const TrainFlags& flags);

  /// The saved run's settings, if there is one to resume.
  const std::optional<ConfigLayer>& saved_settings() const { return saved_settings_; }
  /// Refuses, before any training, a run that could not be resumed or saved.
  void check(const RunConfig& config) const;
  /// Takes what is to be saved with the weights. Refuses to resume on data of another shape.
  void describe(const RunConfig& config, const DataShape& shape);

  History resume(Trainer& trainer, const Score& score);
  void save_if_due(const Trainer& trainer, const History& history);
  void save(const Trainer& trainer, const History& history);

 private:
  std::optional<std::string> path_;
  std::optional<int> every_;
  std::optional<ConfigLayer> saved_settings_;
  std::string config_;
  size_t saved_epochs_ = 0;
};

}  // namespace gnn::cli
