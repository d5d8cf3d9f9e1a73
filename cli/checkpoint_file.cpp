#include "cli/checkpoint_file.h"

#include <fmt/format.h>
#include <gnn/train/checkpoint.h>

#include "io/src/file.h"

namespace gnn::cli {

namespace fs = std::filesystem;

CheckpointFile::CheckpointFile(const TrainFlags& flags)
    : path_(flags.checkpoint), every_(flags.checkpoint_every) {
  if (path_ && flags.resume && fs::exists(*path_)) {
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
  } else if (fs::exists(*path_) && !(fs::is_regular_file(*path_) && fs::is_empty(*path_))) {
    try {
      checkpoint_config(*path_);
    } catch (const Error& error) {
      throw Error(
          fmt::format("{}; it is not replaced, so remove it or name another file", error.what()));
    }
    fmt::print(stderr, "This run will replace {}; --resume would go on from it\n", *path_);
  }
  detail::require_writable(*path_);
}

History CheckpointFile::resume(Trainer& trainer) {
  if (!path_ || !saved_settings_) return {};
  History history = load_checkpoint(*path_, trainer);
  saved_epochs_ = history.epochs.size();
  fmt::print(stderr, "Resuming {} after epoch {}\n", *path_, saved_epochs_);
  return history;
}

void CheckpointFile::save_if_due(const Trainer& trainer, const History& history,
                                 const RunConfig& config) {
  if (every_ && history.epochs.size() % *every_ == 0) save(trainer, history, config);
}

void CheckpointFile::save(const Trainer& trainer, const History& history, const RunConfig& config) {
  if (!path_ || history.epochs.size() == saved_epochs_) return;
  save_checkpoint(*path_, trainer, history, config.portable_text());
  saved_epochs_ = history.epochs.size();
}

}  // namespace gnn::cli
