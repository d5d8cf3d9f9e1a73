#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Copies row index[i] of `x` to row i of `out`, whatever the elements are.
struct GatherKernel {
  const char* x;
  const void* index;
  DType index_dtype;
  char* out;
  int64_t rows, row_bytes;

  GNN_HOST_DEVICE const char* source(int64_t row) const {
    return x + row_bytes * (index_dtype == DType::Int64 ? static_cast<const int64_t*>(index)[row]
                                                        : static_cast<const int32_t*>(index)[row]);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
