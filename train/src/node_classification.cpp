#include <gnn/ops/losses.h>
#include <gnn/train/metrics.h>
#include <gnn/train/node_classification.h>
#include <gnn/train/static_step.h>

#include <chrono>
#include <cmath>

#include "gnn/src/base/check.h"

namespace gnn {

FitResult fit_node_classifier(Trainer& trainer, const Data& data,
                              const std::function<Tensor()>& forward, const FitOptions& options) {
  GNN_CHECK(options.epochs > 0, "fit", "needs at least one epoch, got {}", options.epochs);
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
  StaticStep step(trainer, [&] { return cross_entropy(forward()[data.train_mask], train_labels); });

  FitResult result;
  for (int epoch = 1; epoch <= options.epochs; ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    const double loss = step().item();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    GNN_CHECK(std::isfinite(loss), "fit",
              "the loss is {} in epoch {}; lower the learning rate, or use a wider precision", loss,
              epoch);
    const Tensor logits = trainer.evaluate(forward);
    result.last = {epoch, loss, accuracy(logits[data.val_mask], val_labels),
                   accuracy(logits[data.test_mask], test_labels), took.count()};
    if (epoch == 1 || result.last.val_accuracy > result.best.val_accuracy) {
      result.best = result.last;
    }
    if (options.on_epoch) options.on_epoch(result.last);
  }
  return result;
}

}  // namespace gnn
