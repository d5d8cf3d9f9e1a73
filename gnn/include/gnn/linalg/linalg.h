#pragma once

// Linear algebra in full precision. Inputs have any floating type and results are fp32, or
// float64 for that type, on the input's device. Neither autocast nor TF32 reaches them or their
// first and second derivatives.
//
// All but kron and the norms that need no singular value run on the host, in double, and refuse
// infinities and NaN. Dimensions before a matrix's two are a batch.

#include <gnn/ops/reduce.h>

#include <optional>

namespace gnn::linalg {

/// The x with a x = b, for a [..., n, n] and b [..., n, k], whose batches broadcast. A `b` of shape
/// [n], or of a's shape less the last dimension, holds vectors. Throws if `a` is singular.
Tensor solve(const Tensor& a, const Tensor& b);

/// Throws if `a` is singular.
Tensor inv(const Tensor& a);

/// Singular values up to max(atol, rtol times the largest) count as zero.
struct PinvOptions {
  double atol = 0;
  /// By default the result's epsilon times the longer side, or 0 if atol is given.
  std::optional<double> rtol = {};
};

/// The Moore-Penrose inverse. Its gradient holds for changes that keep the rank.
Tensor pinv(const Tensor& a, const PinvOptions& options = {});

struct Eigh {
  Tensor eigenvalues;   ///< [..., n], ascending
  Tensor eigenvectors;  ///< [..., n, n], as columns of length 1 and either sign
};

/// Of a symmetric matrix: the lower triangle is used, and the gradient is symmetric. The
/// eigenvectors' gradient is finite only if the eigenvalues are distinct.
Eigh eigh(const Tensor& a);

/// a = U diag(S) Vh, for a [..., m, n] and k = min(m, n).
struct Svd {
  Tensor U;   ///< [..., m, m], or [..., m, k] without full_matrices
  Tensor S;   ///< [..., k], descending
  Tensor Vh;  ///< [..., n, n], or [..., k, n]
};

/// The gradients of U and Vh are finite only if the singular values are distinct and, unless `a` is
/// square, positive. The extra vectors of `full_matrices` have none, so that form refuses a matrix
/// that is not square and requires a gradient.
Svd svd(const Tensor& a, bool full_matrices = true);

/// With no `ord`, the root of the sum of squares over `dims`. With one, over one dimension it is
/// the vector norm of that order, which may be 0 or ±INFINITY. Over two it is a matrix norm: the
/// largest column sum (1), singular value (2) or row sum (INFINITY), or the smallest if `ord` is
/// negative. The gradient of a vector norm is 0 where the norm is.
Tensor norm(const Tensor& x, std::optional<double> ord = {}, const Dims& dims = {},
            bool keepdim = false);

/// The vector norm of the elements along any number of `dims`.
Tensor vector_norm(const Tensor& x, double ord = 2, const Dims& dims = {}, bool keepdim = false);

/// The Kronecker product of tensors with up to four dimensions.
Tensor kron(const Tensor& a, const Tensor& b);

}  // namespace gnn::linalg
