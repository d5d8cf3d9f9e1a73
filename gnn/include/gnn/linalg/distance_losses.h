#pragma once

// Losses on pairs and triples of vectors [n, features] or [features]. They are upcast, as all
// losses.

#include <gnn/ops/losses.h>

namespace gnn {

/// 1 - cos(a, b) where `target` [n] is 1, and max(0, cos(a, b) - margin) where it is -1.
Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                             const MarginLossOptions& options = {});

struct TripletLossOptions {
  double margin = 1;
  /// The distance is the `p`-norm of the difference plus `eps`.
  double p = 2, eps = 1e-6;
  Reduction reduction = Reduction::Mean;
};

/// max(0, distance(anchor, positive) - distance(anchor, negative) + margin).
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletLossOptions& options = {});

}  // namespace gnn
