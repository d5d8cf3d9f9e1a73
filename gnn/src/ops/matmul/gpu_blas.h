#pragma once

#include <gnn/base/dtype.h>

namespace gnn::detail {

/// A batch of column-major products: c = op(a) op(b) + beta c + bias, then ReLU if asked for.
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
  void* c;  ///< contiguous
  void* workspace;
  size_t workspace_bytes;
  const void* bias = nullptr;  ///< m values of `dtype`, added to each column
  bool relu = false;           ///< cuBLASLt's max(x, 0), which need not keep a NaN
};

/// The one call into cuBLAS, on the current device and stream.
void gpu_blas_multiply(const BlasProduct& product);

/// Applies only the bias and the ReLU to c, for the shapes at which cuBLASLt cannot.
void gpu_blas_epilogue(const BlasProduct& product);

}  // namespace gnn::detail
