#pragma once

#include <gnn/data/data.h>
#include <gnn/train/trainer.h>

namespace gnn {

/// Full-batch training with cross-entropy on `data.train_mask`. Each epoch gets the metrics
/// "val_accuracy", which is monitored, and "test_accuracy". `forward` returns a row of logits for
/// each node. `data` must outlive the plan. Set the plan's `is_static` if `forward` suits a
/// StaticStep.
FitPlan node_classification(const Data& data, const std::function<Tensor()>& forward);

}  // namespace gnn
