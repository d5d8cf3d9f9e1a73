#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// out [count, dims] = x[source] - y[target] + shifts · cell. It rounds once, from double.
struct EdgeVectorsKernel {
  DType dtype;  ///< of `x`, `y` and `out`: float or double
  const void *x, *y;
  const int64_t *sources, *targets;
  int64_t count, dims;
  const int32_t* shifts;  ///< or null
  const double* cells;
  const int64_t* batch;  ///< of `x`; null if all share a cell
  void* out;

  template <class T>
  GNN_HOST_DEVICE void compute(int64_t edge) const {
    const T* source = static_cast<const T*>(x) + sources[edge] * dims;
    const T* target = static_cast<const T*>(y) + targets[edge] * dims;
    const double* cell = batch != nullptr ? cells + 9 * batch[sources[edge]] : cells;
    for (int64_t d = 0; d < dims; ++d) {
      double value = static_cast<double>(source[d]) - target[d];
      if (shifts != nullptr) {
        const int32_t* shift = shifts + 3 * edge;
        value += shift[0] * cell[d] + shift[1] * cell[3 + d] + shift[2] * cell[6 + d];
      }
      static_cast<T*>(out)[edge * dims + d] = static_cast<T>(value);
    }
  }

  GNN_HOST_DEVICE void operator()(int64_t edge) const {
    dtype == DType::Float64 ? compute<double>(edge) : compute<float>(edge);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
