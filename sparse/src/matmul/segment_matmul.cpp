// Slices and products alone would do, but each slice's gradient would be as large as the whole.

#include <gnn/autograd/record.h>
#include <gnn/core/require.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/sparse/relations.h>

namespace gnn {
namespace {

using Bounds = std::vector<int64_t>;

Tensor rows_of_segment(const Tensor& x, const Bounds& bounds, size_t s) {
  return x.detach().slice(0, bounds[s], bounds[s + 1]);
}

Tensor segment_products(const Tensor& x, const Tensor& weights, const Bounds& bounds);

// aᵀ b over each segment: [segments, columns of a, columns of b].
Tensor segment_outer(const Tensor& a, const Tensor& b, const Bounds& bounds) {
  std::vector<Tensor> products;
  for (size_t s = 0; s + 1 < bounds.size(); ++s) {
    products.push_back(matmul(rows_of_segment(a, bounds, s).t(), rows_of_segment(b, bounds, s)));
  }
  const auto of_a = [b = Saved(b), bounds](const Tensor& grad) {
    return segment_products(b.get(), grad.transpose(1, 2), bounds);
  };
  const auto of_b = [a = Saved(a), bounds](const Tensor& grad) {
    return segment_products(a.get(), grad, bounds);
  };
  return record("segment_outer", stack(products), {{a, of_a}, {b, of_b}});
}

Tensor segment_products(const Tensor& x, const Tensor& weights, const Bounds& bounds) {
  std::vector<Tensor> products;
  for (size_t s = 0; s + 1 < bounds.size(); ++s) {
    products.push_back(
        matmul(rows_of_segment(x, bounds, s), weights.detach()[static_cast<int64_t>(s)]));
  }
  const auto of_x = [weights = Saved(weights), bounds](const Tensor& grad) {
    return segment_products(grad, weights.get().transpose(1, 2), bounds);
  };
  const auto of_weights = [x = Saved(x), bounds](const Tensor& grad) {
    return segment_outer(x.get(), grad, bounds);
  };
  return record("segment_matmul", cat(products), {{x, of_x}, {weights, of_weights}});
}

}  // namespace

Tensor segment_matmul(const Tensor& x, const std::vector<int64_t>& ptr, const Tensor& weights) {
  require(x.defined() && weights.defined() && x.dim() == 2 && weights.dim() == 3 &&
              weights.size(0) > 0 && weights.size(1) == x.size(1),
          "segment_matmul", "needs x [n, in] and weights [segments, in, out], got {} and {}", x,
          weights);
  require(std::ssize(ptr) == weights.size(0) + 1 && ptr.front() == 0 && ptr.back() == x.size(0) &&
              std::ranges::is_sorted(ptr),
          "segment_matmul", "ptr must be {} numbers that rise from 0 to {}, got {}",
          weights.size(0) + 1, x.size(0), ptr);
  return segment_products(x, weights, ptr);
}

}  // namespace gnn
