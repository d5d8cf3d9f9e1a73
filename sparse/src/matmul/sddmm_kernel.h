#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// out[e][h] = a[row[e]][h] · b[column[e]][h]. Every entry costs the same, so it needs no plan;
/// they are visited by row, which keeps the row of `a` in cache.
struct SddmmKernel {
  int64_t entries;
  const int64_t* row;
  const int64_t* column;
  const int32_t* order;  ///< null if the entries are sorted
  const void* a;
  const void* b;
  DType dtype;
  int64_t heads;
  int64_t width;  ///< of one head
  void* out;
  DType out_dtype;
  bool sorts_out = false;  ///< `out` is by sorted position, and not by entry

  GNN_HOST_DEVICE int64_t entry(int64_t k) const { return order != nullptr ? order[k] : k; }
  GNN_HOST_DEVICE int64_t place(int64_t k) const { return sorts_out ? k : entry(k); }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
