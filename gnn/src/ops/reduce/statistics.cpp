// Reductions composed of other ops, from which they get their derivatives.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>

#include <cmath>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/reduce.h"

namespace gnn {
namespace {

using namespace detail;

// Multiplies one half by the other until one element is left along `dim`.
Tensor product_along(Tensor factors, int dim) {
  while (factors.size(dim) > 1) {
    const int64_t length = factors.size(dim);
    const int64_t half = length / 2;
    const Tensor pairs = factors.slice(dim, 0, half) * factors.slice(dim, half, 2 * half);
    factors = length % 2 == 0 ? pairs : cat({pairs, factors.slice(dim, -1, length)}, dim);
  }
  return factors;
}

Tensor upcast_variance(std::string_view op, const Tensor& x, const Dims& dims,
                       const VarianceOptions& options) {
  require_floating(op, x);
  const Reduced reduced(op, x, dims);
  const Tensor wide = upcast(x);
  // Centred twice: the second mean is the first one's rounding error, so equal values give 0.
  const Tensor shifted = wide - mean(wide.detach(), dims, true);
  const Tensor squares = sum(square(shifted - mean(shifted, dims, true)), dims, options.keepdim);
  return squares / std::max(static_cast<double>(reduced.count) - options.correction, 0.0);
}

Tensor count_of(std::string_view op, const Tensor& mask, const Dims& dims, bool keepdim) {
  const Reduced reduced(op, mask, dims);
  return reduced.shaped(sum(mask, dims, true), keepdim);
}

}  // namespace

Tensor prod(const Tensor& x, const Dims& dims, bool keepdim) {
  const Reduced reduced("prod", x, dims);
  if (reduced.count == 0) return sum(x, dims, keepdim) + 1;
  if (reduced.count == 1) return sum(x, dims, keepdim);
  Tensor factors = x.to(accumulator_of(x.dtype()));
  for (int d = 0; d < x.dim(); ++d) {
    if (reduced.kept[d] == 1) factors = product_along(factors, d);
  }
  return reduced.shaped(x.is_floating() ? factors.to(wide_result_type(x)) : factors, keepdim);
}

Tensor var(const Tensor& x, const Dims& dims, const VarianceOptions& options) {
  return upcast_variance("var", x, dims, options).to(wide_result_type(x));
}

Tensor detail::root_of_variance(const Tensor& variance) {
  const Tensor is_flat = variance == 0;
  return where(is_flat, 0, sqrt(where(is_flat, 1, variance)));
}

Tensor stddev(const Tensor& x, const Dims& dims, const VarianceOptions& options) {
  return root_of_variance(upcast_variance("stddev", x, dims, options)).to(wide_result_type(x));
}

Tensor logsumexp(const Tensor& x, const Dims& dims, bool keepdim) {
  require_floating("logsumexp", x);
  const Reduced reduced("logsumexp", x, dims);
  if (reduced.count == 0) return sum(x, dims, keepdim) - INFINITY;
  const Tensor largest = upcast(amax(x.detach(), dims, true));
  const Tensor shift = where(isinf(largest), 0, largest);
  const Tensor result = log(sum(exp(x - shift), dims, true)) + shift;
  return reduced.shaped(result.to(wide_result_type(x)), keepdim);
}

Tensor any(const Tensor& x, const Dims& dims, bool keepdim) {
  return count_of("any", x != 0, dims, keepdim) > 0;
}

Tensor all(const Tensor& x, const Dims& dims, bool keepdim) {
  return count_of("all", x == 0, dims, keepdim) == 0;
}

}  // namespace gnn
