#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Entries sorted by row, and the plan that balances them. A row of more than `chunk` entries is
/// cut into chunks of that size, which are reduced on their own and joined in order.
struct CsrView {
  int32_t rows, entries;
  const int32_t* offsets;
  /// The column of each sorted entry; null if it is the entry's own position.
  const int32_t* columns;

  int32_t chunk, chunks, long_rows;
  const int32_t* chunk_bounds;  ///< begin and end of each chunk
  const int32_t* long_row;
  const int32_t* first_chunk;  ///< of each long row, and then `chunks`

  GNN_HOST_DEVICE int64_t column(int64_t k) const { return columns != nullptr ? columns[k] : k; }
  GNN_HOST_DEVICE int32_t length(int64_t row) const { return offsets[row + 1] - offsets[row]; }

  /// The place among the long rows of the one that a chunk belongs to.
  GNN_HOST_DEVICE int32_t slot_of_chunk(int64_t index) const {
    int32_t slot = 0;
    for (int32_t after = long_rows; after - slot > 1;) {
      const int32_t middle = slot + (after - slot) / 2;
      if (first_chunk[middle] <= index) {
        slot = middle;
      } else {
        after = middle;
      }
    }
    return slot;
  }
};

}  // namespace gnn::detail
