#pragma once

#include <gnn/data/data.h>
#include <gnn/train/trainer.h>

namespace gnn {

/// Full-batch training with cross-entropy on `data.train_mask`. Each epoch gets the metrics
/// "val_accuracy", which is monitored, and "test_accuracy". `forward` returns a row of logits for
/// each node, and must suit a StaticStep. `data` must outlive the plan.
FitPlan node_classification(const Data& data, const std::function<Tensor()>& forward);

}  // namespace gnn
