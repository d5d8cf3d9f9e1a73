#include "pipeline/src/training/checkpoint_file.h"

#include <fmt/format.h>
#include <gnn/ranks/ranks.h>
#include <gnn/train/checkpoint.h>

#include "io/internal/file.h"

namespace gnn::pipeline {

using detail::is_taken;

namespace {

/// mpirun kills its ranks a second after it has passed on Ctrl-C. After an epoch that is longer
/// than this, there may be no time to finish the next one and save.
constexpr std::chrono::milliseconds kLongEpoch(250);

void replace_only_a_checkpoint(const std::string& path) try {
  if (is_taken(path)) checkpoint_config(path);
} catch (const Error& error) {
  throw Error(
      fmt::format("{}; it is not replaced, so remove it or name another file", error.what()));
}

}  // namespace

CheckpointFile::CheckpointFile(const TrainingOptions& options)
    : path_(options.checkpoint), on_note_(options.on_note), every_(options.checkpoint_every) {
  if (every_ && *every_ < 1) throw UsageError("checkpoint_every must be at least 1");
  if (path_.empty() && (every_ || options.resume))
    throw UsageError("checkpoint_every and resume need a checkpoint");
  if (path_.empty()) return;
  std::filesystem::path beside = path_;
  beside_ = beside.replace_extension(".unfinished" + beside.extension().string());
  is_beside_ = is_taken(beside_) || (!options.resume && is_taken(path_));
  if (options.resume && is_taken(working_path())) saved_ = SavedRun::read(working_path());
}

std::vector<std::string> CheckpointFile::paths() const {
  return path_.empty() ? std::vector<std::string>() : std::vector{path_, beside_};
}

void CheckpointFile::check(const RunConfig& config) {
  if (path_.empty()) return;
  if (config.runs() > 1) {
    throw UsageError(
        fmt::format("a checkpoint holds one run, and {} are asked for", config.runs()));
  }
  if (saved_) {
    const std::vector<std::string> changes = config.changes_from(RunConfig({saved_->settings}));
    if (!changes.empty()) {
      throw Error(fmt::format("{}: cannot be resumed with other settings:\n  {}", saved_->path,
                              fmt::join(changes, "\n  ")));
    }
  }
  if (rank() > 0) return;
  for (const std::string& path : paths()) {
    if (!saved_ || path != saved_->path) replace_only_a_checkpoint(path);
  }
  detail::require_writable(path_);
  lock_.emplace(OutputLock::of_file(path_));
  if (is_beside_ && is_taken(path_)) {
    on_note_(fmt::format("This run is saved as {} until it finishes, and then replaces {}", beside_,
                         path_));
  }
}

void CheckpointFile::describe(const RunConfig& config, const ModelSpec& spec) {
  if (!path_.empty()) config_ = SavedRun::text_of(config, spec);
}

History CheckpointFile::resume(Trainer& trainer, const Score& score) {
  History history = saved_ ? load_checkpoint(working_path(), trainer) : History();
  for (const std::string& metric : {score.key_for("val"), score.key_for("test")}) {
    if (history.epochs.empty() || history.epochs[0].metrics.contains(metric)) continue;
    throw Error(fmt::format("{}: 'history/metrics/{}' is missing", working_path(), metric));
  }
  saved_epochs_ = history.epochs.size();
  if (saved_) on_note_(fmt::format("Resuming {} after epoch {}", working_path(), saved_epochs_));
  epoch_start_ = Clock::now();
  return history;
}

void CheckpointFile::save_if_due(const Trainer& trainer, const History& history) {
  if (path_.empty()) return;
  const bool was_long =
      broadcast(tensor({int64_t{Clock::now() - epoch_start_ > kLongEpoch}})).item<int64_t>() != 0;
  if (was_long || (every_ && history.epochs.size() % *every_ == 0)) save(trainer, history);
  epoch_start_ = Clock::now();
}

void CheckpointFile::save(const Trainer& trainer, const History& history) {
  if (path_.empty() || history.epochs.size() == saved_epochs_) return;
  // A save keeps a file's mode, so the new run is as private as the old one.
  if (rank() == 0 && is_beside_ && !is_taken(beside_) && is_taken(path_)) {
    detail::write_file_atomically(beside_, "");
    std::filesystem::permissions(beside_, std::filesystem::status(path_).permissions());
  }
  save_checkpoint(working_path(), trainer, history, config_);
  saved_epochs_ = history.epochs.size();
}

void CheckpointFile::save_finished(const Trainer& trainer, const History& history) {
  if (!is_beside_) return save(trainer, history);
  save_checkpoint(path_, trainer, history, config_);
  if (rank() == 0) std::filesystem::remove(beside_);
}

}  // namespace gnn::pipeline
