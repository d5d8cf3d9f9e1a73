#pragma once

#include "sparse/src/csr_view.h"

namespace gnn::detail {

/// One fp32 factor for each entry and head. The heads share a row's features equally.
struct EntryWeights {
  const float* values = nullptr;   ///< null if all are 1
  const int32_t* order = nullptr;  ///< where a sorted entry's value is; null if they are sorted too

  int64_t heads = 1;

  GNN_HOST_DEVICE float at(int64_t k, int64_t head) const {
    return values == nullptr ? 1.0F : values[(order != nullptr ? order[k] : k) * heads + head];
  }
};

/// out[row] = the sum or mean over the row's entries of weight times x[column].
struct SpmmKernel {
  CsrView csr;
  EntryWeights weights;
  bool mean;
  const void* x;
  int64_t x_rows;
  void* out;
  DType dtype;
  int64_t width;
  float* partial_sums;  ///< [chunks, width]

  GNN_HOST_DEVICE int64_t head_width() const { return width / weights.heads; }

  GNN_HOST_DEVICE float divisor(int32_t length) const {
    return mean && length > 0 ? static_cast<float>(length) : 1.0F;
  }

  /// Finishes element `i` of the [long_rows, width] results that were cut into chunks.
  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t slot = i / width;
    const int64_t feature = i % width;
    float total = 0;
    for (int64_t c = csr.first_chunk[slot]; c < csr.first_chunk[slot + 1]; ++c) {
      total += partial_sums[c * width + feature];
    }
    const int64_t row = csr.long_row[slot];
    store_as(out, dtype, row * width + feature, total / divisor(csr.length(row)));
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
