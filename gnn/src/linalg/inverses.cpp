#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>

#include <limits>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/linalg/matrix_batch.h"

namespace gnn::linalg {
namespace {

using namespace detail;

// For one batch shape. `b` is not checked: a scaled gradient that overflows must pass through.
Tensor solution_of(std::string_view op, const Tensor& a, const Tensor& b) {
  const MatrixBatch left(a);
  const MatrixBatch right(b);
  const MatrixBatch x(batch_shape(b), b.size(-2), b.size(-1));
  for (int64_t i = 0; i < x.count(); ++i) {
    GNN_CHECK(host_solve(left[i], right[i], x[i]), op, "{}{} is singular; pinv() takes any matrix",
              x.count() > 1 ? fmt::format("matrix {} of ", i) : "", describe(a));
  }
  return x.like(a);
}

Tensor solve_matrices(const Tensor& a, const Tensor& b) {
  const auto of_b = [saved = Saved(a)](const Tensor& grad) {
    return solve_matrices(transposed(saved.get()), grad);
  };
  const auto of_a = [=](const Tensor& grad, const Tensor& x) {
    return -matmul(of_b(grad), transposed(x));
  };
  return record("solve", solution_of("solve", a, b), {{a, of_a}, {b, of_b}});
}

// Golub and Pereyra's formula, grouped so that no product is square in the longer side.
Tensor pinv_gradient(const Tensor& a, const Tensor& inverse, const Tensor& grad) {
  if (a.size(-2) < a.size(-1))
    return transposed(pinv_gradient(transposed(a), transposed(inverse), transposed(grad)));
  const Tensor left = matmul(transposed(grad), matmul(inverse, transposed(inverse)));
  const Tensor right = matmul(transposed(inverse), matmul(inverse, transposed(grad)));
  return (left - matmul(a, matmul(inverse, left))) + (right - matmul(right, matmul(inverse, a))) -
         matmul(transposed(inverse), matmul(grad, transposed(inverse)));
}

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b) {
  require_square("solve", a);
  require_same_device("solve", a, b);
  const bool holds_vectors =
      b.dim() == 1 || b.shape() == Shape(a.shape().begin(), a.shape().end() - 1);
  const Tensor columns = holds_vectors ? b.unsqueeze(-1) : b;
  const int64_t size = a.size(-1);
  const std::optional<Shape> batch = columns.dim() >= 2 && columns.size(-2) == size
                                         ? broadcast_shapes(batch_shape(a), batch_shape(columns))
                                         : std::nullopt;
  if (!batch || !b.is_floating()) {
    fail("solve", "{} needs a floating right side with {} rows and a batch that broadcasts, got {}",
         describe(a), size, describe(b));
  }
  require_matrices("solve", columns);
  const FullPrecisionGuard full_precision;
  const DType dtype = accumulator_of(promote_types(a.dtype(), b.dtype()));
  const Tensor x =
      solve_matrices(a.to(dtype).expand(with_matrix_shape(*batch, size, size)),
                     columns.to(dtype).expand(with_matrix_shape(*batch, size, columns.size(-1))));
  return holds_vectors ? x.squeeze(-1) : x;
}

Tensor inv(const Tensor& a) {
  require_square("inv", a);
  const FullPrecisionGuard full_precision;
  return record("inv", solution_of("inv", a, eye(a.size(-1)).expand(a.shape())),
                {{a, [](const Tensor& grad, const Tensor& inverse) {
                    return -matmul(transposed(inverse), matmul(grad, transposed(inverse)));
                  }}});
}

Tensor pinv(const Tensor& a, const PinvOptions& options) {
  require_matrices("pinv", a);
  const double epsilon = a.dtype() == DType::Float64 ? std::numeric_limits<double>::epsilon()
                                                     : std::numeric_limits<float>::epsilon();
  const double noise = static_cast<double>(std::max(a.size(-2), a.size(-1))) * epsilon;
  const double rtol = options.rtol.value_or(options.atol > 0 ? 0 : noise);
  GNN_CHECK(options.atol >= 0 && rtol >= 0, "pinv",
            "atol and rtol must be 0 or more, got {} and {}", options.atol, rtol);
  const MatrixBatch matrices(a);
  const MatrixBatch inverses(batch_shape(a), a.size(-1), a.size(-2));
  for (int64_t i = 0; i < matrices.count(); ++i) {
    GNN_CHECK(host_pinv(matrices[i], options.atol, rtol, inverses[i]), "pinv",
              "did not converge on {}", describe(a));
  }
  const FullPrecisionGuard full_precision;
  return record("pinv", inverses.like(a),
                {{a, [saved = Saved(a)](const Tensor& grad, const Tensor& inverse) {
                    return pinv_gradient(upcast(saved.get()), inverse, grad);
                  }}});
}

}  // namespace gnn::linalg
