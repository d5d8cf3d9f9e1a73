#pragma once

#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {

/// Row r of `x` is decided as row ids[r] of a larger tensor is.
struct DropRowsKernel {
  DropMask mask;
  const void* x;
  const int64_t* ids;
  void* out;
  DType dtype;
  int64_t rows, width;

  /// The most Philox blocks that a row touches.
  GNN_HOST_DEVICE int64_t blocks_in_row() const {
    return ceil_div(width, DropMask::kPerBlock) + (width % DropMask::kPerBlock != 0 ? 1 : 0);
  }

  /// The elements that one row has in one block.
  GNN_HOST_DEVICE void operator()(int64_t task) const {
    const int64_t row = task / blocks_in_row(), first = ids[row] * width;
    const int64_t block = first / DropMask::kPerBlock + task % blocks_in_row();
    const int64_t first_column = block * DropMask::kPerBlock - first;
    if (first_column >= width) return;
    const RandomWords words = philox(mask.key.resolved(), block);
    for (int i = 0; i < DropMask::kPerBlock; ++i) {
      const int64_t column = first_column + i, place = row * width + column;
      if (column < 0 || column >= width) continue;
      const uint32_t drawn = DropMask::draw(words, i);
      if (dtype == DType::Float64) {
        static_cast<double*>(out)[place] =
            static_cast<const double*>(x)[place] * (drawn < mask.drop_below ? 0 : mask.exact_scale);
      } else {
        store_as(out, dtype, place, mask.apply(load_as<float>(x, dtype, place), drawn));
      }
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
