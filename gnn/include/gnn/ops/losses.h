#pragma once

// Losses are computed and returned in fp32, or in float64 if an input is of that type.

#include <gnn/core/tensor.h>

namespace gnn {

/// BatchMean divides the sum by the size of the first dimension. Class losses do not take it.
enum class Reduction { Mean, Sum, None, BatchMean };

struct LossOptions {
  Reduction reduction = Reduction::Mean;
  /// For binary_cross_entropy_with_logits alone: multiplies the loss of the positives, as in
  /// PyTorch. It broadcasts to the target, so [classes] weighs each column. The mean still divides
  /// by the number of elements.
  Tensor pos_weight = {};
};

struct ClassLossOptions {
  Reduction reduction = Reduction::Mean;
  /// Rows with this label add nothing, and do not count towards the mean.
  int64_t ignore_index = -100;
  /// One factor for each class, which multiplies the loss of its rows. As in PyTorch, a mean
  /// divides by the sum of the rows' factors. It gets no gradient.
  Tensor weight = {};
};

/// -log_probs[i, labels[i]], for log_probs [n, classes] and integer labels [n].
Tensor nll_loss(const Tensor& log_probs, const Tensor& labels,
                const ClassLossOptions& options = {});

/// nll_loss of log_softmax. To train on some nodes: `cross_entropy(out[mask], y[mask])`.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels,
                     const ClassLossOptions& options = {});

// The rest compare element by element. The shapes must be equal, since [n] against [n, 1] would
// broadcast to a wrong loss. The target is floating or bool, and gets a gradient if it needs one.

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});

/// The cross-entropy of sigmoid(logits) against probabilities in [0, 1].
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options = {});

struct HuberLossOptions {
  double delta = 1;
  Reduction reduction = Reduction::Mean;
};

/// Half the squared error up to `delta`, and from there on a straight line.
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options = {});

struct SmoothL1LossOptions {
  double beta = 1;
  Reduction reduction = Reduction::Mean;
};

/// huber_loss with a delta of `beta`, divided by that. With a `beta` of 0 it is l1_loss.
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const SmoothL1LossOptions& options = {});

struct KLDivOptions {
  /// As in PyTorch, it takes BatchMean to get the mean divergence of the rows.
  Reduction reduction = Reduction::Mean;
  /// Whether the target holds log-probabilities too.
  bool log_target = false;
};

/// target · (log(target) - log_probs), and 0 where the target is.
Tensor kl_div(const Tensor& log_probs, const Tensor& target, const KLDivOptions& options = {});

struct MarginLossOptions {
  double margin = 0;
  Reduction reduction = Reduction::Mean;
};

/// max(0, margin - target · (a - b)). The target, of any type, is 1 where `a` should rank higher,
/// and -1 where `b` should.
Tensor margin_ranking_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                           const MarginLossOptions& options = {});

}  // namespace gnn
