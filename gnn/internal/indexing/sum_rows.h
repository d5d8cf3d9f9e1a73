#pragma once

// Sums of gathered rows. The gradient of x[index] is one, and so is a sparse matrix times a dense
// one (SpMM): they share this kernel.

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// Entries sorted by row. The tensors are contiguous, and any may be undefined.
struct SortedEntries {
  GroupsPtr rows;
  Tensor columns;       ///< int32; by default an entry's own position, and then it has no weight
  Tensor weights = {};  ///< [entries, heads...], in the accumulator of the rows' type
  Tensor order = {};    ///< int32: where each entry's weights are
};

struct RowSumOptions {
  bool mean = false;
  /// Stores the result column by column. For a GPU.
  bool transposed = false;
};

/// The result has `x`'s type and trailing shape, and no gradient.
Tensor sum_rows(const SortedEntries& entries, const Tensor& x, const RowSumOptions& options = {});

/// sum_rows on the CPU. On the way it fills `dots`, laid out as the weights, with the dot product
/// of each entry's row of `x` and its row of `partners`, head by head.
Tensor sum_rows_with_dots(const SortedEntries& entries, const Tensor& x, const Tensor& partners,
                          const Tensor& dots);

}  // namespace gnn::detail
