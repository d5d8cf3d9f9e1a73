#pragma once

#include <gnn/data/data.h>
#include <gnn/train/trainer.h>

namespace gnn {

/// Full-batch training with cross-entropy on `data.train_mask`. Each epoch gets the metrics
/// "val_accuracy", which is monitored, and "test_accuracy". `forward` returns a row of logits for
/// each node, and must suit a StaticStep. `data` must outlive the plan.
FitPlan node_classification(const Data& data, const std::function<Tensor()>& forward);

struct EpochReport {
  int epoch = 0;  ///< from 1
  double loss = 0;
  double val_accuracy = 0;
  double test_accuracy = 0;
  /// Forward, loss, backward and update, with the device synchronised.
  double step_ms = 0;
};

struct FitOptions {
  int epochs = 200;
  std::function<void(const EpochReport&)> on_epoch = {};
};

struct FitResult {
  /// The first epoch with the best validation accuracy, and the last one.
  EpochReport best, last;
};

/// Follows that plan for some epochs, and leaves the model with the last one's weights.
FitResult fit_node_classifier(Trainer& trainer, const Data& data,
                              const std::function<Tensor()>& forward,
                              const FitOptions& options = {});

}  // namespace gnn
