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

/// out[i][j][k] = x[i][index[i][j][k]][k], for elements of any type.
struct GatherElementsKernel {
  const void* x;
  const int64_t* index;
  void* out;
  DType dtype;
  int64_t count;
  int64_t x_length, length, inner;
  /// Set if an index is not below `x_length`.
  int32_t* is_outside;

  /// `first` is the place of x[i][0][k].
  template <class T>
  GNN_HOST_DEVICE bool copy(int64_t place, int64_t first) const {
    const bool is_inside = static_cast<uint64_t>(index[place]) < static_cast<uint64_t>(x_length);
    if (is_inside)
      static_cast<T*>(out)[place] = static_cast<const T*>(x)[first + index[place] * inner];
    return is_inside;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
