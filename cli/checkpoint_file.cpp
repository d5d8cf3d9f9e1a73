#include "cli/checkpoint_file.h"

#include <fmt/format.h>
#include <gnn/train/checkpoint.h>

#include "cli/notice.h"
#include "cli/saved_run.h"
#include "io/src/file.h"

namespace gnn::cli {

using detail::is_taken;

CheckpointFile::CheckpointFile(const TrainFlags& flags)
    : path_(flags.checkpoint), every_(flags.checkpoint_every) {
  if (path_ && flags.resume && is_taken(*path_)) {
    saved_settings_ = ConfigLayer::of_checkpoint(*path_);
  }
}

void CheckpointFile::check(const RunConfig& config) const {
  if (!path_) return;
  if (config.runs() > 1) {
    throw UsageError(
        fmt::format("a checkpoint holds one run, and {} are asked for", config.runs()));
  }
  if (saved_settings_) {
    const std::vector<std::string> changes = config.changes_from(RunConfig({*saved_settings_}));
    if (!changes.empty()) {
      throw Error(fmt::format("{}: cannot be resumed with other settings:\n  {}", *path_,
                              fmt::join(changes, "\n  ")));
    }
  } else if (is_taken(*path_)) {
    try {
      checkpoint_config(*path_);
    } catch (const Error& error) {
      throw Error(
          fmt::format("{}; it is not replaced, so remove it or name another file", error.what()));
    }
    notice(fmt::format("This run will replace {}; --resume would go on from it\n", *path_));
  }
  if (rank() == 0) detail::require_writable(*path_);
}

void CheckpointFile::describe(const RunConfig& config, const DataShape& shape) {
  config_ = saved_config(config, shape);
  if (!path_ || !saved_settings_) return;
  const nlohmann::json now = shape.to_json();
  const auto before = nlohmann::json::parse(checkpoint_config(*path_)).value(kDataShapeKey, now);
  for (const auto& fact : now.items()) {
    if (before.contains(fact.key()) && before[fact.key()] == fact.value()) continue;
    throw Error(fmt::format("{}: cannot be resumed, because the data has changed in its {}", *path_,
                            fact.key()));
  }
}

History CheckpointFile::resume(Trainer& trainer, const Score& score) {
  if (!path_ || !saved_settings_) return {};
  History history = load_checkpoint(*path_, trainer);
  for (const std::string& metric : {score.key_for("val"), score.key_for("test")}) {
    if (history.epochs.empty() || history.epochs[0].metrics.contains(metric)) continue;
    throw Error(fmt::format("{}: 'history/metrics/{}' is missing", *path_, metric));
  }
  saved_epochs_ = history.epochs.size();
  notice(fmt::format("Resuming {} after epoch {}\n", *path_, saved_epochs_));
  return history;
}

void CheckpointFile::save_if_due(const Trainer& trainer, const History& history) {
  if (every_ && history.epochs.size() % *every_ == 0) save(trainer, history);
}

void CheckpointFile::save(const Trainer& trainer, const History& history) {
  if (!path_ || history.epochs.size() == saved_epochs_) return;
  save_checkpoint(*path_, trainer, history, config_);
  saved_epochs_ = history.epochs.size();
}

}  // namespace gnn::cli
