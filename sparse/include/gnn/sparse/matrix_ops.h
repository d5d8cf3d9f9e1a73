#pragma once

// Ops on sparse matrices other than products. All have gradients for the values.

#include <gnn/core/operand.h>
#include <gnn/sparse/sparse_matrix.h>

namespace gnn {

/// If both have the same pattern object, so has the result. Otherwise it has the union of their
/// entries, coalesced.
SparseMatrix operator+(const SparseMatrix& a, const SparseMatrix& b);
SparseMatrix operator-(const SparseMatrix& a, const SparseMatrix& b);
SparseMatrix operator-(const SparseMatrix& a);

/// Scaling, as if `a` were dense: by one number, by a column [rows, 1] of a factor for each row, or
/// by a row [cols] or [1, cols]. The pattern and the type are unchanged.
SparseMatrix operator*(const SparseMatrix& a, const Operand& factors);
SparseMatrix operator/(const SparseMatrix& a, const Operand& divisors);
inline SparseMatrix operator*(const Operand& factors, const SparseMatrix& a) { return a * factors; }

/// A dense vector: the sum of each row for `dim` 1, and of each column for 0. Under autocast it is
/// fp32.
Tensor sum(const SparseMatrix& a, int dim);

/// Over the stored entries of each row for `dim` 1, or each column for 0. The result is coalesced,
/// and under autocast it is fp32.
SparseMatrix softmax(const SparseMatrix& a, int dim = -1);

/// The rows or columns that `index` names, in its order. It may repeat them.
SparseMatrix index_select(const SparseMatrix& a, int dim, const Tensor& index);

}  // namespace gnn
