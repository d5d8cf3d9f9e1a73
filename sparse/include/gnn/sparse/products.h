#pragma once

// Products with a sparse operand sum in fp32. The result has the dense operand's type, which
// autocast sets; the sparse values may be of any floating type, and are used as they are.

#include <gnn/sparse/reduce.h>
#include <gnn/sparse/sparse_matrix.h>

namespace gnn {

/// [m, k] times [k, n]. A mean divides by the number of entries stored in the row.
Tensor matmul(const SparseMatrix& a, const Tensor& b, Reduce reduce = Reduce::Sum);

}  // namespace gnn
