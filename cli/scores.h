#pragma once

#include <gnn/data/data.h>
#include <gnn/ops/losses.h>
#include <gnn/train/fit.h>
#include <gnn/train/metrics.h>

namespace gnn::cli {

/// What `gnn train` records in each epoch, and `gnn eval` finds again.
inline Metrics scores_of(const Tensor& logits, const Data& data) {
  const Tensor val_logits = logits[data.val_mask];
  const Tensor val_labels = data.y[data.val_mask];
  return {{"val_loss", cross_entropy(val_logits, val_labels).item()},
          {"val_accuracy", accuracy(val_logits, val_labels)},
          {"test_accuracy", accuracy(logits[data.test_mask], data.y[data.test_mask])}};
}

}  // namespace gnn::cli
