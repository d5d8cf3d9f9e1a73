#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// table[index] = rows, in place, at a cost that does not grow with the table. The table is
/// contiguous, and the index ascends with no repeats, as unique() gives it. The rows are cast to
/// the table's type. As with copy_, nothing is recorded for gradients.
void assign_rows_(const Tensor& table, const Tensor& index, const Tensor& rows);

}  // namespace gnn
