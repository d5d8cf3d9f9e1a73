#pragma once

// All that `gnn train` does, as one call.

#include <gnn/pipeline/settings.h>
#include <gnn/train/fit.h>

namespace gnn {

struct TrainingProgress {
  /// Over all runs. Resumed epochs count as done, and an early stop lowers the total.
  int64_t done, total;
  /// The epoch that has just ended; null before and after a run.
  const EpochRecord* epoch = nullptr;
  /// Its loss and validation score, as text.
  std::string status = {};
};

struct TrainingOptions {
  /// An HDF5 file, saved at the end and on a stop, and if given every so many epochs.
  std::filesystem::path checkpoint = {};
  std::optional<int> checkpoint_every = {};
  /// Goes on from the checkpoint, if it exists.
  bool resume = false;
  /// A folder for config.json, metrics.jsonl and report.html.
  std::filesystem::path out = {};
  /// In a ProcessGroup, with "fanout": each rank reads only its part of an HDF5 file's features.
  bool shard_features = false;
  bool profile = false;
  NoteHandler on_note = print_note;
  /// First called when the data has been read and all checks have passed.
  std::function<void(const TrainingProgress&)> on_progress = {};
  /// Asked before each epoch. If it holds on any rank, the run is saved and returns.
  std::function<bool()> should_stop = {};
  /// In a ProcessGroup: each rank trains on a part of the graph. A folder of parts needs no flag.
  bool partition = false;
};

struct TrainingResult {
  /// False if `should_stop` ended it. There are then no scores, and the summary says how to go on.
  bool is_finished = true;
  /// The means over the runs, by the keys of `gnn train --json`, such as "test_accuracy".
  Metrics scores = {};
  /// The scores in a few sentences.
  std::string summary = {};
  int runs = 0;
  /// Of the last run.
  int64_t epochs = 0;
  /// The median time of a step, and the most memory that tensors took on any rank.
  double step_ms = 0, peak_mb = 0;
  Device device = {};
  Precision precision = {};
  /// With `profile`, each op's time, bytes and path.
  std::string profile = {};
};

/// Reads the data, prepares its features, and trains and scores a model. It seeds the process's
/// random generator. In a ProcessGroup every rank calls it, with the same settings.
///
///     gnn::run_training({{"data", "cora"}, {"model", "gat"}}, {.checkpoint = "run.h5"});
TrainingResult run_training(const Settings& settings, const TrainingOptions& options = {});

}  // namespace gnn
