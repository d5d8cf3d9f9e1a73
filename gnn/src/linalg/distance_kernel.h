#pragma once

#include "gnn/internal/backend/math.h"

namespace gnn::detail {

/// out [batch, rows, columns]: the Euclidean distance of each row of a [batch, rows, depth] from
/// each column of b [batch, depth, columns]. It subtracts first, so close points far from the
/// origin lose nothing.
struct DistanceKernel {
  const void *a, *b;
  void* out;
  DType dtype;  ///< Float32 or Float64
  int64_t batch, rows, columns, depth;

  /// `row` counts through the whole batch.
  template <class T>
  GNN_HOST_DEVICE void measure(int64_t row, int64_t first, int64_t count,
                               T* __restrict sums) const {
    const T* point = static_cast<const T*>(a) + row * depth;
    const T* __restrict others = static_cast<const T*>(b) + row / rows * depth * columns + first;
    for (int64_t i = 0; i < count; ++i) sums[i] = 0;
    for (int64_t k = 0; k < depth; ++k, others += columns) {
      const T own = point[k];
      for (int64_t i = 0; i < count; ++i) sums[i] += (own - others[i]) * (own - others[i]);
    }
    for (int64_t i = 0; i < count; ++i) sums[i] = libm::sqrt(sums[i]);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
