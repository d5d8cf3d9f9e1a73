#pragma once

#include <gnn/base/dtype.h>

#include "gnn/internal/ops/epilogue_kernel.h"

namespace gnn::detail {

/// A batch of row-major matrices, or of their transposes.
struct GemmOperand {
  const void* data;
  bool transposed;
  int64_t leading;  ///< elements from one stored row to the next
  int64_t batch_stride;
};

/// out [batch, m, n] = a [batch, m, k] times b [batch, k, n], all of one type. No size is zero.
struct GemmKernel {
  DType dtype;
  int64_t batch, m, n, k;
  GemmOperand a, b;
  void* out;

  /// n values added to each row before it is rounded, or null: upcast on the CPU, and `dtype` on
  /// a GPU.
  const void* bias = nullptr;
  /// On a GPU, a ReLU at most.
  Epilogue epilogue = {};

  /// GPU only.
  bool allows_tf32 = false;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;

  void run_cpu() const;
  void run_cuda() const;
};

/// On the CPU, with no epilogue.
void multiply_doubles(const GemmKernel& gemm);

}  // namespace gnn::detail
