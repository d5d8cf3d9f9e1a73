#pragma once

#include "gnn/internal/indexing/csr_view.h"
#include "gnn/internal/ops/epilogue_kernel.h"

namespace gnn::detail {

/// One fp32 factor for each entry and head. The heads share a row's features equally.
struct EntryWeights {
  const float* values = nullptr;   ///< null if all are 1
  const int32_t* order = nullptr;  ///< where a sorted entry's value is; null if they are sorted too

  int64_t heads = 1;

  GNN_HOST_DEVICE int64_t place(int64_t k) const {
    return (order != nullptr ? order[k] : k) * heads;
  }
  GNN_HOST_DEVICE float at(int64_t k, int64_t head) const {
    return values == nullptr ? 1.0F : values[place(k) + head];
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
  float* partial_sums;  ///< [chunks, width], on a GPU with room for whole packs
  Epilogue epilogue;

  /// GPU only. The rows of `x` may be padded to whole packs, or be the columns of a matrix.
  int64_t x_strides[2];
  bool transposes_out;
  unsigned* counters;  ///< one for each element of a long row

  /// CPU only, or null: while an entry's row of `x` is at hand, each head's dot product of it with
  /// partners[row] goes to the weight's place in `dots`.
  const void* partners = nullptr;
  float* dots = nullptr;

  GNN_HOST_DEVICE int64_t head_width() const { return width / weights.heads; }

  GNN_HOST_DEVICE float divisor(int32_t length) const {
    return mean && length > 0 ? static_cast<float>(length) : 1.0F;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
