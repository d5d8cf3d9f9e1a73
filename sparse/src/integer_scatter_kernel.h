#pragma once

#include "sparse/src/formula_kernel.h"

namespace gnn::detail {

/// Reduces groups of integers in int64, one result at a time.
struct IntegerScatterKernel {
  Reduce reduce;
  CsrView csr;  ///< its columns are the rows of `values`
  const int64_t* values;
  int64_t width;
  int64_t* out;
  int32_t* winners;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t row = i / width;
    int64_t total = reduce == Reduce::Prod ? 1 : 0;
    int32_t winner = csr.entries;
    for (int32_t k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
      const auto entry = static_cast<int32_t>(csr.column(k));
      const int64_t value = values[entry * width + i % width];
      if (k == csr.offsets[row]) {
        total = value;
        winner = entry;
      } else {
        join_value(reduce, value, entry, total, winner);
      }
    }
    out[i] =
        reduce == Reduce::Mean ? functor::FloorDivide()(total, int64_t{csr.length(row)}) : total;
    winners[i] = winner;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
