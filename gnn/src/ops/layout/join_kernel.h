#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Copies the rows of contiguous parts into their places in the rows of `out`, whatever the
/// elements are.
struct JoinKernel {
  static constexpr int kMaxParts = 16;

  struct Part {
    const char* data;
    int64_t row_bytes;
    int64_t first_byte;  ///< in a row of `out`
  };

  char* out;
  int64_t rows, row_bytes;
  int size = 0;
  Part parts[kMaxParts] = {};

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
