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

Tensor scale_columns(const Tensor& matrix, const Tensor& factors) {
  return matrix * factors.unsqueeze(-2);
}

// (m - mᵀ)[i, j] / (values[j] - values[i]), and 0 on the diagonal.
Tensor skew_over_gaps(const Tensor& m, const Tensor& values) {
  const Tensor gaps = values.unsqueeze(-2) - values.unsqueeze(-1);
  return (m - flip(m)) / (gaps + eye(values.size(-1), DType::Float32, values.device()));
}

// Transposing the factors and the result gives the gradient through Vh.
Tensor gradient_through_u(const Svd& f, const Tensor& grad) {
  const Tensor inside = matmul(flip(f.U), grad);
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

// Each factor's gradient needs the other factors. To be differentiated in its turn it needs them
// with their history, which a node cannot hold without a cycle; so it then decomposes `a` again.

Eigh eigh(const Tensor& a) {
  require_square("eigh", a);
  const FullPrecisionGuard full_precision;
  const Eigh plain = eigh_on_host(a);
  const auto factors = [input = Saved(a), values = Saved(plain.eigenvalues),
                        vectors = Saved(plain.eigenvectors)] {
    return grad_enabled() ? eigh(input.get()) : Eigh{values.get(), vectors.get()};
  };
  const auto through_values = [=](const Tensor& grad) {
    const Tensor vectors = factors().eigenvectors;
    return matmul(scale_columns(vectors, grad), flip(vectors));
  };
  const auto through_vectors = [=](const Tensor& grad) {
    const auto [values, vectors] = factors();
    const Tensor inner = 0.5 * skew_over_gaps(matmul(flip(vectors), grad), values);
    return matmul(vectors, matmul(inner, flip(vectors)));
  };
  return {record("eigh", plain.eigenvalues, {{a, through_values}}),
          record("eigh", plain.eigenvectors, {{a, through_vectors}})};
}

Svd svd(const Tensor& a, bool full_matrices) {
  require_matrices("svd", a);
  GNN_CHECK(!full_matrices || a.size(-2) == a.size(-1) || !a.requires_grad() || !grad_enabled(),
            "svd",
            "the full matrices of {} have no gradient; set full_matrices to false, or detach() it",
            describe(a));
  const FullPrecisionGuard full_precision;
  const Svd plain = svd_on_host(a, full_matrices);
  const auto factors = [input = Saved(a), u = Saved(plain.U), s = Saved(plain.S),
                        vh = Saved(plain.Vh)] {
    return grad_enabled() ? svd(input.get(), false) : Svd{u.get(), s.get(), vh.get()};
  };
  const auto through_u = [=](const Tensor& grad) { return gradient_through_u(factors(), grad); };
  const auto through_s = [=](const Tensor& grad) {
    const Svd f = factors();
    return matmul(scale_columns(f.U, grad), f.Vh);
  };
  const auto through_vh = [=](const Tensor& grad) {
    const Svd f = factors();
    return flip(gradient_through_u({flip(f.Vh), f.S, flip(f.U)}, flip(grad)));
  };
  return {record("svd", plain.U, {{a, through_u}}), record("svd", plain.S, {{a, through_s}}),
          record("svd", plain.Vh, {{a, through_vh}})};
}

}  // namespace gnn::linalg
