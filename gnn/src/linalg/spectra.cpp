#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/src/linalg/matrix_batch.h"

namespace gnn::linalg {
namespace {

using namespace detail;

using Tensors = std::vector<Tensor>;

void add_term(Tensor& total, const Tensor& term) { total = total.defined() ? total + term : term; }

Tensor scale_columns(const Tensor& matrix, const Tensor& factors) {
  return matrix * factors.unsqueeze(-2);
}

// (m - mᵀ)[i, j] / (values[j] - values[i]), and 0 on the diagonal.
Tensor skew_over_gaps(const Tensor& m, const Tensor& values) {
  const Tensor gaps = values.unsqueeze(-2) - values.unsqueeze(-1);
  return (m - transposed(m)) / (gaps + eye(values.size(-1), DType::Float32, values.device()));
}

// Transposing the factors and the result gives the gradient through Vh.
Tensor gradient_through_u(const Svd& f, const Tensor& grad) {
  const Tensor inside = matmul(transposed(f.U), grad);
  Tensor turned = matmul(f.U, scale_columns(skew_over_gaps(inside, square(f.S)), f.S));
  if (f.U.size(-2) > f.U.size(-1)) turned += (grad - matmul(f.U, inside)) / f.S.unsqueeze(-2);
  return matmul(turned, f.Vh);
}

Eigh eigh_on_host(const Tensor& a) {
  const MatrixBatch matrices(a);
  const MatrixBatch values(batch_shape(a), 1, a.size(-1));
  const MatrixBatch vectors(batch_shape(a), a.size(-1), a.size(-1));
  for (int64_t i = 0; i < matrices.count(); ++i) {
    GNN_CHECK(host_eigh(matrices[i], values[i], vectors[i]), "eigh", "did not converge on {}",
              describe(a));
  }
  return {values.like(a).squeeze(-2), vectors.like(a)};
}

Svd svd_on_host(const Tensor& a, bool full_matrices) {
  const int64_t rows = a.size(-2);
  const int64_t columns = a.size(-1);
  const int64_t shorter = std::min(rows, columns);
  const MatrixBatch matrices(a);
  const MatrixBatch u(batch_shape(a), rows, full_matrices ? rows : shorter);
  const MatrixBatch values(batch_shape(a), 1, shorter);
  const MatrixBatch vh(batch_shape(a), full_matrices ? columns : shorter, columns);
  for (int64_t i = 0; i < matrices.count(); ++i) {
    GNN_CHECK(host_svd(matrices[i], u[i], values[i], vh[i]), "svd", "did not converge on {}",
              describe(a));
  }
  Svd f{u.like(a), values.like(a).squeeze(-2), vh.like(a)};
  if (shorter == 0 && full_matrices) {
    f.U.copy_(eye(rows));
    f.Vh.copy_(eye(columns));
  }
  return f;
}

}  // namespace

Eigh eigh(const Tensor& a) {
  require_square("eigh", a);
  const FullPrecisionGuard full_precision;
  const Eigh plain = eigh_on_host(a);
  const auto gradient = [](const Tensors& grads, const Tensors& results) {
    const Tensor &values = results[0], &vectors = results[1];
    Tensor left;
    if (grads[0].defined()) add_term(left, scale_columns(vectors, grads[0]));
    if (grads[1].defined())
      add_term(left, matmul(vectors,
                            0.5 * skew_over_gaps(matmul(transposed(vectors), grads[1]), values)));
    return Tensors{matmul(left, transposed(vectors))};
  };
  const Tensors f =
      record_outputs("eigh", {plain.eigenvalues, plain.eigenvectors}, {{a}, gradient});
  return {f[0], f[1]};
}

Svd svd(const Tensor& a, bool full_matrices) {
  require_matrices("svd", a);
  GNN_CHECK(!full_matrices || a.size(-2) == a.size(-1) || !a.requires_grad() || !grad_enabled(),
            "svd",
            "the full matrices of {} have no gradient; set full_matrices to false, or detach() it",
            describe(a));
  const FullPrecisionGuard full_precision;
  const Svd plain = svd_on_host(a, full_matrices);
  const auto gradient = [](const Tensors& grads, const Tensors& results) {
    const Svd f{results[0], results[1], results[2]};
    Tensor total;
    if (grads[0].defined()) add_term(total, gradient_through_u(f, grads[0]));
    if (grads[1].defined()) add_term(total, matmul(scale_columns(f.U, grads[1]), f.Vh));
    if (grads[2].defined()) {
      const Svd turned{transposed(f.Vh), f.S, transposed(f.U)};
      add_term(total, transposed(gradient_through_u(turned, transposed(grads[2]))));
    }
    return Tensors{total};
  };
  const Tensors f = record_outputs("svd", {plain.U, plain.S, plain.Vh}, {{a}, gradient});
  return {f[0], f[1], f[2]};
}

}  // namespace gnn::linalg
