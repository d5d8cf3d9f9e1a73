#pragma once

#include <gnn/pipeline/run_training.h>

#include <chrono>

#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/training/output_lock.h"
#include "pipeline/src/training/scores.h"

namespace gnn::pipeline {

/// What `--checkpoint`, `--checkpoint-every` and `--resume` ask of a run. Without them, nothing.
///
/// While the file holds an earlier run, a new one is saved beside it, and takes its place only on
/// finishing.
class CheckpointFile {
 public:
  explicit CheckpointFile(const TrainingOptions& options);

  /// The run to resume, if there is one.
  const std::optional<SavedRun>& saved() const { return saved_; }
  /// The files that it may write.
  std::vector<std::string> paths() const;
  /// Where an unfinished run is saved.
  const std::string& working_path() const { return is_beside_ ? beside_ : path_; }
  /// Refuses, before any training, a run that could not be resumed or saved.
  void check(const RunConfig& config);
  /// Takes what is to be saved with the weights.
  void describe(const RunConfig& config, const ModelSpec& spec);

  History resume(Trainer& trainer, const Score& score);
  /// After each epoch. All ranks must call these together.
  void save_if_due(const Trainer& trainer, const History& history);
  void save(const Trainer& trainer, const History& history);
  void save_finished(const Trainer& trainer, const History& history);

 private:
  using Clock = std::chrono::steady_clock;

  std::string path_, beside_;
  NoteHandler on_note_;
  bool is_beside_ = false;
  std::optional<int> every_;
  std::optional<SavedRun> saved_;
  std::optional<OutputLock> lock_;
  std::string config_;
  size_t saved_epochs_ = 0;
  Clock::time_point epoch_start_;
};

}  // namespace gnn::pipeline
