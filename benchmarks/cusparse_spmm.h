#pragma once

#include <gnn/sparse/sparse_matrix.h>

#include <functional>

namespace gnn::bench {

/// The median time of cuSPARSE's fastest CSR algorithm for `matrix` times `x`, with its
/// preprocessing left out. The entries must be sorted by row. `check` sees each result.
double cusparse_spmm_ms(const SparseMatrix& matrix, const Tensor& x,
                        const std::function<void(const Tensor&)>& check);

}  // namespace gnn::bench
