#pragma once

#include <gnn/data/data.h>
#include <gnn/train/trainer.h>

namespace gnn {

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

/// Full-batch training with cross-entropy on `data.train_mask`, scored after each epoch on the
/// other two masks. `forward` returns a row of logits for each node, and must suit a StaticStep.
FitResult fit_node_classifier(Trainer& trainer, const Data& data,
                              const std::function<Tensor()>& forward,
                              const FitOptions& options = {});

}  // namespace gnn
