#pragma once

// Losses are computed and returned in fp32, whatever their inputs' type.

#include <gnn/core/tensor.h>

namespace gnn {

enum class Reduction { Mean, Sum, None };

struct ClassLossOptions {
  Reduction reduction = Reduction::Mean;
  /// Rows with this label add nothing, and do not count towards the mean.
  int64_t ignore_index = -100;
};

/// -log_probs[i, labels[i]], for log_probs [n, classes] and integer labels [n].
Tensor nll_loss(const Tensor& log_probs, const Tensor& labels,
                const ClassLossOptions& options = {});

/// nll_loss of log_softmax. To train on some nodes: `cross_entropy(out[mask], y[mask])`.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const ClassLossOptions& options = {});

}  // namespace gnn
