#pragma once

#include "sparse/src/expression/expression_kernel.h"

namespace gnn::detail {

/// Reduces groups of integers in int64, one result at a time.
struct IntegerScatterKernel {
  Reduce reduce;
  CsrView csr;  ///< its columns are the rows of `values`
  const int64_t* values;
  int64_t width;
  int64_t* out;
  int32_t* argmax;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t row = i / width;
    int64_t total = reduce == Reduce::Prod ? 1 : 0;
    int32_t best_entry = csr.entries;
    for (int32_t k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
      const auto entry = static_cast<int32_t>(csr.column(k));
      const int64_t value = values[entry * width + i % width];
      if (k == csr.offsets[row]) {
        total = value;
        best_entry = entry;
      } else {
        reduce_value(reduce, value, entry, total, best_entry);
      }
    }
    out[i] =
        reduce == Reduce::Mean ? functor::FloorDivide()(total, int64_t{csr.length(row)}) : total;
    argmax[i] = best_entry;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
