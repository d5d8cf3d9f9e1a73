#pragma once

// What Trainer::fit takes and gives.

#include <gnn/nn/module.h>
#include <gnn/train/schedule.h>

#include <map>

namespace gnn {

/// Runs the model and returns one number to minimise.
using LossFunction = std::function<Tensor()>;
using TakeStep = std::function<void(const LossFunction&)>;
using Metrics = std::map<std::string, double>;

struct EpochRecord {
  int epoch = 0;    ///< from 1
  double loss = 0;  ///< the mean over its steps
  double lr = 0;
  double loss_scale = 1;
  Metrics metrics = {};
  /// The mean time of its steps, with the device synchronised. A checkpoint does not keep it.
  double step_ms = 0;
};

struct History {
  std::vector<EpochRecord> epochs;
  /// The first epoch with the best value of the monitored metric; 0 if there is none.
  int best_epoch = 0;
  /// A copy of the model at that epoch.
  StateDict best_weights;

  /// Throws if there is none.
  const EpochRecord& best() const;
};

struct Monitor {
  /// A name that `validate` gives, or else "loss".
  std::string metric;
  Goal goal = Goal::Minimize;
  /// An improvement is larger than this.
  double min_delta = 0;
};

struct FitPlan {
  /// The epoch to end with. Those of a resumed history count.
  int epochs = 200;
  /// An epoch is one step on `loss`, or else `batches`, which calls its argument for each step.
  LossFunction loss = {};
  std::function<void(const TakeStep&)> batches = {};
  /// Whether `loss` suits a StaticStep.
  bool is_static = false;
  /// Runs after each epoch, as Trainer::evaluate runs its argument. With several ranks, each
  /// metric becomes its mean over them.
  std::function<Metrics()> validate = {};
  /// Picks the best epoch, and feeds a plateau schedule.
  std::optional<Monitor> monitor = {};
  /// Stops after this many epochs in a row with no improvement.
  std::optional<int> patience = {};
  /// Ends with the best epoch's weights, even if a loss that is not finite ends the run.
  bool restore_best = true;
  /// Run in turn at the very end of each epoch, where a checkpoint resumes exactly.
  std::vector<std::function<void(const History&)>> callbacks = {};
  /// Asked before each epoch.
  std::function<bool(const History&)> stop_when = {};
};

/// A training loss or its gradient was infinite or NaN, and that step was skipped. The message has
/// the epoch and a likely cause.
class NonFiniteLoss : public Error {
 public:
  using Error::Error;
};

}  // namespace gnn
