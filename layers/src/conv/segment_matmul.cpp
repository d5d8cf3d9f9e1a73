// Slices and products alone would do, but each slice's gradient would be as large as the whole.

#include "layers/src/conv/segment_matmul.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>

namespace gnn::detail {
namespace {

using Bounds = std::vector<int64_t>;

Tensor segment(const Tensor& x, const Bounds& bounds, size_t s) {
  return x.detach().slice(0, bounds[s], bounds[s + 1]);
}

// aᵀ b over each segment: [segments, columns of a, columns of b].
Tensor segment_outer(const Tensor& a, const Tensor& b, const Bounds& bounds) {
  std::vector<Tensor> products;
  for (size_t s = 0; s + 1 < bounds.size(); ++s) {
    products.push_back(matmul(segment(a, bounds, s).t(), segment(b, bounds, s)));
  }
  const auto of_a = [b = Saved(b), bounds](const Tensor& grad) {
    return segment_matmul(b.get(), grad.transpose(1, 2), bounds);
  };
  const auto of_b = [a = Saved(a), bounds](const Tensor& grad) {
    return segment_matmul(a.get(), grad, bounds);
  };
  return record("segment_outer", stack(products), {{a, of_a}, {b, of_b}});
}

}  // namespace

Tensor segment_matmul(const Tensor& x, const Tensor& weights, const Bounds& bounds) {
  std::vector<Tensor> products;
  for (size_t s = 0; s + 1 < bounds.size(); ++s) {
    products.push_back(matmul(segment(x, bounds, s), weights.detach()[static_cast<int64_t>(s)]));
  }
  const auto of_x = [weights = Saved(weights), bounds](const Tensor& grad) {
    return segment_matmul(grad, weights.get().transpose(1, 2), bounds);
  };
  const auto of_weights = [x = Saved(x), bounds](const Tensor& grad) {
    return segment_outer(x.get(), grad, bounds);
  };
  return record("segment_matmul", cat(products), {{x, of_x}, {weights, of_weights}});
}

}  // namespace gnn::detail
