#pragma once

// Tensors [..., rows, columns] as the host's solvers see them.

#include <gnn/core/tensor.h>

#include <string_view>

#include "gnn/src/linalg/host_solvers.h"
#include "gnn/src/ops/matmul/matrix_shapes.h"

namespace gnn::detail {

/// Each also requires a floating type and finite elements.
void require_matrices(std::string_view op, const Tensor& a);
void require_square(std::string_view op, const Tensor& a);

/// Contiguous float64 matrices on the host.
class MatrixBatch {
 public:
  /// To be read: it may share `a`'s elements.
  explicit MatrixBatch(const Tensor& a);
  /// To be written.
  MatrixBatch(const Shape& batch, int64_t rows, int64_t columns);

  /// 0 if the matrices are empty, since there is then nothing to solve.
  int64_t count() const;
  HostMatrix operator[](int64_t item) const;
  /// On the device of `input`, and in its type as upcast.
  Tensor like(const Tensor& input) const {
    return values_.to(accumulator_of(input.dtype())).to(input.device());
  }

 private:
  Tensor values_;
};

}  // namespace gnn::detail
