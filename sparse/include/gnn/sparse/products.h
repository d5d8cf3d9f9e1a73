#pragma once

// Products with a sparse operand sum in fp32. The result has the dense operand's type, which
// autocast sets; the sparse values may be of any floating type, and are used as they are. The
// gradient of a sparse operand is one number for each stored entry.

#include <gnn/sparse/reduce.h>
#include <gnn/sparse/sparse_matrix.h>

namespace gnn {

/// [m, k] times [k], [k, n], or a batch [..., k, n] that shares the matrix. A mean, maximum or
/// minimum is over the stored entries in each row of `a`.
Tensor matmul(const SparseMatrix& a, const Tensor& b, Reduce reduce = Reduce::Sum);

/// [k] or [..., m, k] times [k, n], reducing over the stored entries in each column of `b`.
Tensor matmul(const Tensor& a, const SparseMatrix& b, Reduce reduce = Reduce::Sum);

/// The result is coalesced, with an entry (i, j) wherever some (i, k) and (k, j) are stored. Its
/// type is the wider of the two, or the autocast type. Its pattern is cached with `a`'s, until that
/// is multiplied by a different pattern.
SparseMatrix matmul(const SparseMatrix& a, const SparseMatrix& b);

/// One pattern [m, k], with values [batch, nnz], times [batch, k, n].
Tensor bmm(const SparsePattern& pattern, const Tensor& values, const Tensor& b);

/// A separate matrix [m, k] for each item of [batch, k, n]. Their patterns may differ.
Tensor bmm(const std::vector<SparseMatrix>& a, const Tensor& b);

/// The dense product of [m, k] and [k, n], computed only at the pattern's entries.
SparseMatrix sddmm(const SparsePattern& pattern, const Tensor& a, const Tensor& b);

}  // namespace gnn
