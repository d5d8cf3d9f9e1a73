#pragma once

#include <gnn/core/tensor.h>

#include "gnn/internal/backend/grid.h"

namespace gnn::detail {

/// At least `count` counters for the next GPU kernel of this thread. They are zero, and the kernel
/// must leave them so; that spares a launch to clear them.
Tensor arrival_counters(Device device, int64_t count);

/// What a GPU needs to reduce each column of a matrix in one launch. On the CPU it is empty.
class ColumnScratch {
 public:
  /// A grid has no more layers than this allows.
  static constexpr int64_t kMaxColumns = int64_t{65535} * 32;

  ColumnScratch(Device device, int64_t rows, int64_t columns, int floats_per_column);
  GridScratch view() const;

 private:
  Tensor partials_, counters_;
  int blocks_ = 0;
};

}  // namespace gnn::detail
