#pragma once

#include <gnn/base/dtype.h>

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

  /// CPU only: n values added to each row, or null.
  const float* bias = nullptr;

  /// GPU only.
  bool adds_to_out = false;
  bool allows_tf32 = false;
  void* workspace = nullptr;
  static constexpr int64_t kWorkspaceBytes = int64_t{32} << 20;  // NVIDIA's advice for Hopper

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
