#pragma once

// Tensors [..., rows, columns] as batches of matrices.

#include <gnn/core/tensor.h>

namespace gnn::detail {

/// The sizes before the last two.
inline Shape batch_shape(const Tensor& x) {
  return {x.shape().begin(), x.shape().end() - std::min(x.dim(), 2)};
}

inline Shape with_matrix_shape(Shape batch, int64_t rows, int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

inline Tensor transposed(const Tensor& x) { return x.transpose(-1, -2); }

}  // namespace gnn::detail
