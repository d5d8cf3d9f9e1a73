#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Copies row i of `rows` to row index[i] of `table`, whatever the elements are.
struct AssignRowsKernel {
  const void* rows;
  const int64_t* index;
  void* table;
  DType dtype;
  int64_t count, width;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
