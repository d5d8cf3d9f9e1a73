#pragma once

#include "gnn/internal/backend/math.h"
#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Softmax, or its logarithm, of each row of a contiguous matrix.
struct SoftmaxKernel {
  const void* x;
  DType x_dtype;
  void* out;
  DType out_dtype;
  int64_t rows, width;
  bool logarithm;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
