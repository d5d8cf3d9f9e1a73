#pragma once

#include <gnn/base/dtype.h>

namespace gnn::detail {

/// The arguments of cublasGemmStridedBatchedEx: column-major c = op(a) op(b) + beta c.
struct BlasProduct {
  struct Matrix {
    const void* data;
    bool transposed;
    int leading;
    int64_t batch_stride;
  };

  DType dtype;
  bool tf32;
  int batch, m, n, k;
  Matrix a, b;
  float beta;
  void* c;  ///< packed
  void* workspace;
  size_t workspace_bytes;
};

/// The one call into cuBLAS, on the current device and stream. Tests put a stand-in behind it.
void gpu_blas_multiply(const BlasProduct& product);

}  // namespace gnn::detail
