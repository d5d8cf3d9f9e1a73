#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "gnn/internal/ops/reduce.h"
#include "gnn/src/ops/reduce/softmax_kernel.h"

namespace gnn {
namespace {

using namespace detail;

Tensor normalize_rows(const Tensor& x, DType dtype, bool logarithm) {
  const Tensor rows = contiguous(x);
  if (x.dtype() == DType::Float64 && x.numel() > 0) {
    const Tensor shifted = rows - amax(rows, -1, true), powers = exp(shifted);
    const Tensor totals = sum(powers, -1, true);
    return logarithm ? shifted - log(totals) : powers / totals;
  }
  Tensor out = empty(x.shape(), dtype, x.device());
  if (out.numel() > 0) {
    run(x.device(), SoftmaxKernel{address(rows), x.dtype(), address(out), dtype,
                                  x.numel() / x.size(-1), x.size(-1), logarithm});
  }
  return out;
}

Tensor row_totals(const Tensor& x) {
  Shape kept = x.shape();
  kept.back() = 1;
  return sum_to(x, kept, accumulator_of(x.dtype()));
}

Tensor softmax_as(const Tensor& x, DType dtype) {
  return record("softmax", normalize_rows(x, dtype, false),
                {{x, [](const Tensor& grad, const Tensor& result) {
                    const Tensor wide = upcast(grad);
                    return result * (wide - row_totals(wide * result));
                  }}});
}

Tensor along(std::string_view op, Tensor (*rows)(const Tensor&, DType), const Tensor& x, int dim) {
  require_floating(op, x);
  if (is_part(x)) {
    if (wrap_dim(op, dim, x.dim()) > 0)
      return by_rows(x, [&](const Tensor& own) { return along(op, rows, own, dim); });
    const Tensor logs = upcast(x) - logsumexp(upcast(x), 0, true);
    return (rows == softmax_as ? exp(logs) : logs).to(wide_result_type(x));
  }
  if (wrap_dim(op, dim, x.dim()) == x.dim() - 1) return rows(x, wide_result_type(x));
  return rows(x.transpose(dim, -1), wide_result_type(x)).transpose(dim, -1);
}

Tensor log_softmax_as(const Tensor& x, DType dtype) {
  const auto gradient = [own = x.dtype()](const Tensor& grad, const Tensor& result) {
    if (grad_enabled()) return grad - exp(result) * row_totals(grad);
    Tensor fused = empty(grad.shape(), own, grad.device());
    map_into(fused, functor::LogSoftmaxGradient(), {grad, result, row_totals(grad)});
    return fused;
  };
  return record("log_softmax", normalize_rows(x, dtype, true), {{x, gradient}});
}

}  // namespace

Tensor softmax(const Tensor& x, int dim) { return along("softmax", softmax_as, x, dim); }
Tensor log_softmax(const Tensor& x, int dim) {
  return along("log_softmax", log_softmax_as, x, dim);
}

}  // namespace gnn
