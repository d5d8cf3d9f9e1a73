#pragma once

#include "gnn/internal/indexing/csr_view.h"

namespace gnn::detail {

/// SpmmKernel in float64, with no epilogue. A long row is not cut into chunks.
struct DoubleSpmmKernel {
  CsrView csr;
  const double* weights;  ///< null if all are 1
  const int32_t* order;   ///< where a sorted entry's weights are; null if they are sorted too
  int64_t heads;
  bool mean;
  const double* x;
  double* out;
  int64_t width;

  /// Sums `count` features of one head, from `first` on.
  GNN_HOST_DEVICE void sum(int64_t row, int64_t first, int64_t count,
                           double* __restrict sums) const {
    const int64_t head = first / (width / heads);
    for (int64_t i = 0; i < count; ++i) sums[i] = 0;
    for (int32_t k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
      const double weight =
          weights == nullptr ? 1 : weights[(order != nullptr ? order[k] : k) * heads + head];
      const double* __restrict terms = x + csr.column(k) * width + first;
      for (int64_t i = 0; i < count; ++i) sums[i] += weight * terms[i];
    }
    if (!mean || csr.length(row) == 0) return;
    for (int64_t i = 0; i < count; ++i) sums[i] /= csr.length(row);
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    double total = 0;
    sum(i / width, i % width, 1, &total);
    out[i] = total;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
