#include <gnn/autograd/record.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>

#include <cmath>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/reduce.h"
#include "gnn/src/linalg/matrix_batch.h"

namespace gnn::linalg {
namespace {

using namespace detail;

// The largest elements for a positive order, and the smallest for a negative one.
Tensor extreme(const Tensor& x, double ord, const Dims& dims) {
  return ord > 0 ? amax(x, dims, true) : amin(x, dims, true);
}

Tensor root_of_squares(const Tensor& x, const Dims& dims) {
  const auto gradient = [saved = Saved(x)](const Tensor& grad, const Tensor& length) {
    const Tensor is_zero = length == 0;
    return where(is_zero, 0, grad) * (saved.get() / where(is_zero, 1, length));
  };
  const Tensor squares = sum_of_squares(x, Reduced("norm", x, dims));
  return record("norm", sqrt(squares).to(x.dtype()), {{x, gradient}});
}

Tensor norm_of_vectors(const Tensor& x, double ord, const Dims& dims) {
  if (ord == 0) return sum(where(isnan(x), 1, abs(sign(x))), dims, true);
  if (ord == 1) return sum(abs(x), dims, true);
  if (std::isinf(ord)) return extreme(abs(x), ord, dims);
  // The squares of fp32 neither overflow nor vanish in float64, so those need no scaling.
  if (ord == 2 && x.dtype() == DType::Float32) return root_of_squares(x, dims);
  // Divided by the element that weighs most, the powers neither overflow nor all vanish.
  const Tensor peak = extreme(abs(x.detach()), ord, dims);
  const Tensor is_zero = peak == 0;
  const Tensor scale = where(is_zero | isinf(peak), 1, peak);
  const Tensor scaled = where(is_zero, 1, x / scale);
  if (ord == 2) return where(is_zero, 0, scale * sqrt(sum(square(scaled), dims, true)));
  // Below order 1, a power's derivative at 0 is infinite.
  const Tensor is_absent = scaled == 0;
  const Tensor powers = where(is_absent, 0, pow(abs(where(is_absent, 1, scaled)), ord));
  return where(is_zero, 0, scale * pow(sum(powers, dims, true), 1 / ord));
}

Tensor matrix_norm(const Tensor& x, double ord, int row_dim, int column_dim) {
  if (std::abs(ord) == 1) return extreme(sum(abs(x), row_dim, true), ord, column_dim);
  if (std::isinf(ord)) return extreme(sum(abs(x), column_dim, true), ord, row_dim);
  std::vector<int> order;
  for (int d = 0; d < x.dim(); ++d) {
    if (d != row_dim && d != column_dim) order.push_back(d);
  }
  order.insert(order.end(), {row_dim, column_dim});
  require_matrices("norm", x);
  return extreme(svd(permute(x, order), false).S, ord, -1);
}

}  // namespace

Tensor norm(const Tensor& x, std::optional<double> ord, const Dims& dims, bool keepdim) {
  require_floating("norm", x);
  const Reduced reduced("norm", x, dims);
  const double order = ord.value_or(2);
  const size_t dim_count = dims.list().empty() ? x.dim() : dims.list().size();
  const bool of_matrices = ord && dim_count == 2;
  GNN_CHECK(!ord || dim_count <= 2, "norm",
            "an order needs one or two dimensions of {}; name them, or flatten() it", describe(x));
  GNN_CHECK(
      !of_matrices || std::abs(order) == 1 || std::abs(order) == 2 || std::isinf(order), "norm",
      "a matrix norm has order ±1, ±2 or ±INFINITY, got {}; name one dimension for a vector norm",
      order);
  const Tensor wide = upcast(x);
  if (reduced.count == 0) {
    GNN_CHECK(order >= 0, "norm", "order {} is not defined for the empty {}", order, describe(x));
    return sum(wide, dims, keepdim);
  }
  if (!of_matrices) return reduced.shaped(norm_of_vectors(wide, order, dims), keepdim);
  const std::vector<int> pair = dims.list().empty() ? std::vector{0, 1} : dims.list();
  return matrix_norm(wide, order, wrap_dim("norm", pair[0], x.dim()),
                     wrap_dim("norm", pair[1], x.dim()))
      .reshape(keepdim ? reduced.kept : reduced.dropped);
}

Tensor vector_norm(const Tensor& x, double ord, const Dims& dims, bool keepdim) {
  require_floating("vector_norm", x);
  const Reduced reduced("vector_norm", x, dims);
  if (reduced.count > 0) return reduced.shaped(norm_of_vectors(upcast(x), ord, dims), keepdim);
  GNN_CHECK(ord >= 0, "vector_norm", "order {} is not defined for the empty {}", ord, describe(x));
  return sum(upcast(x), dims, keepdim);
}

}  // namespace gnn::linalg
