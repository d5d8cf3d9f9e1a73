#include <gnn/ops/losses.h>
#include <gnn/train/metrics.h>
#include <gnn/train/node_classification.h>

#include "gnn/internal/base/check.h"

namespace gnn {

FitPlan node_classification(const Data& data, const std::function<Tensor()>& forward) {
  GNN_CHECK(data.y.defined(), "fit", "the graph has no labels in y");
  const auto labels_of = [&](const Tensor& mask, std::string_view name) {
    Tensor labels = mask.defined() ? data.y[mask] : Tensor();
    GNN_CHECK(labels.defined() && labels.numel() > 0, "fit", "the graph's {} selects no node",
              name);
    return labels;
  };
  const Tensor train_labels = labels_of(data.train_mask, "train_mask");
  const Tensor val_labels = labels_of(data.val_mask, "val_mask");
  const Tensor test_labels = labels_of(data.test_mask, "test_mask");

  const auto validate = [=, &data] {
    const Tensor logits = forward();
    return Metrics{{"val_accuracy", accuracy(logits[data.val_mask], val_labels)},
                   {"test_accuracy", accuracy(logits[data.test_mask], test_labels)}};
  };
  return {.loss = [=, &data] { return cross_entropy(forward()[data.train_mask], train_labels); },
          .validate = validate,
          .monitor = Monitor{"val_accuracy", Goal::Maximize}};
}

}  // namespace gnn
