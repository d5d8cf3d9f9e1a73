#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// out[index] = x, or += if it `adds`, for an index with no repeats.
struct PutRowsKernel {
  const void* x;
  const int64_t* index;
  void* out;
  DType dtype;
  int64_t rows, width;
  bool adds;

  template <class T>
  GNN_HOST_DEVICE void put(int64_t row, int64_t column) const {
    const T value = static_cast<const T*>(x)[row * width + column];
    T& place = static_cast<T*>(out)[index[row] * width + column];
    if constexpr (std::is_class_v<T>) {
      place = adds ? convert<T>(convert<float>(place) + convert<float>(value)) : value;
    } else {
      place = adds ? static_cast<T>(place + value) : value;
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
