#pragma once

// What SchNet and PaiNN share.

#include <gnn/layers/linear.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/base/check.h"

namespace gnn::detail {

inline Tensor lengths_of(const Tensor& vectors) { return linalg::vector_norm(vectors, 2, -1); }

/// Unit vectors. Where the length is 0, they and their derivatives are 0.
inline Tensor directions_of(const Tensor& vectors, const Tensor& lengths) {
  const Tensor is_zero = lengths == 0;
  return vectors * where(is_zero, 0, 1 / where(is_zero, 1, lengths)).unsqueeze(-1);
}

/// Glorot's weights and no offset, as both models start with.
inline std::shared_ptr<Linear> glorot_linear(int64_t in, int64_t out, bool bias = true) {
  const auto layer = std::make_shared<Linear>(in, out, LinearOptions{bias, WeightInit::Glorot});
  if (bias) layer->bias.assign(zeros({out}));
  return layer;
}

inline void require_size(std::string_view model, std::string_view name, int64_t value,
                         int64_t least) {
  constexpr int64_t kMost = 1 << 14;
  GNN_CHECK(value >= least && value <= kMost, model, "{} must be from {} to {}, got {}", name,
            least, kMost, value);
}

}  // namespace gnn::detail
