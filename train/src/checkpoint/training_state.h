#pragma once

#include <gnn/train/trainer.h>

#include "train/src/checkpoint/contents.h"

namespace gnn::detail {

/// All that a Trainer holds besides its model, as the datasets of a checkpoint.
struct TrainingState {
  /// Changes a trainer. It cannot fail.
  using Restore = std::function<void()>;

  static Module& model_of(const Trainer& trainer) { return trainer.model_; }
  static void save(const Trainer& trainer, Datasets& into);
  /// Notes in `file` what does not fit, and changes nothing. `weights` are the file's.
  static Restore read(Contents& file, const StateDict& weights, Trainer& trainer);

 private:
  static void save_optimizer(const Trainer& trainer, Datasets& into);
  static Restore read_optimizer(Contents& file, const StateDict& weights, Trainer& trainer);
  static Restore read_rates(Contents& file, Optimizer& optimizer);
  static Restore read_schedule(Contents& file, Schedule& schedule);
  static Restore read_scaler(Contents& file, LossScaler* scaler);
};

}  // namespace gnn::detail
