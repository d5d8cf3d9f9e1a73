#include "cli/scores.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/train/metrics.h>

namespace gnn::cli {
namespace {

double rmse_of_known(const Tensor& out, const Tensor& labels) {
  const Tensor is_known = ~isnan(flatten(labels));
  return rmse(flatten(out)[is_known], flatten(labels)[is_known]);
}

}  // namespace

Score Score::of(Task task) {
  if (task == Task::Regression) return {"rmse", "RMSE", Goal::Minimize, false, rmse_of_known};
  if (task == Task::MultiLabel) return {"roc_auc", "ROC-AUC", Goal::Maximize, true, roc_auc};
  return {"accuracy", "accuracy", Goal::Maximize, true, accuracy};
}

std::string Score::show(double value, bool with_unit) const {
  if (!is_percentage) return fmt::format("{:.4g}", value);
  return fmt::format("{:.1f}{}", 100 * value, with_unit ? " %" : "");
}

Batch scored_part(const Batch& data) {
  return data.ptr.defined() ? data[data.val_mask | data.test_mask] : data;
}

Metrics scores_of(const Network& network, Task task, const Tensor& out, const Batch& data) {
  const Score score = Score::of(task);
  const Tensor val_out = out[data.val_mask];
  const Tensor val_labels = data.y[data.val_mask];
  return {{"val_loss", network.loss(val_out, val_labels).item()},
          {score.key_for("val"), score.measure(val_out, val_labels)},
          {score.key_for("test"), score.measure(out[data.test_mask], data.y[data.test_mask])}};
}

}  // namespace gnn::cli
