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

/// Contiguous fp32 matrices on the host.
class MatrixBatch {
 public:
  /// To be read: it may share `a`'s elements.
  explicit MatrixBatch(const Tensor& a);
  /// To be written.
  MatrixBatch(const Shape& batch, int64_t rows, int64_t columns);

  /// 0 if the matrices are empty, since there is then nothing to solve.
  int64_t count() const;
  HostMatrix operator[](int64_t item) const;
  Tensor to(Device device) const { return values_.to(device); }

 private:
  Tensor values_;
};

}  // namespace gnn::detail
