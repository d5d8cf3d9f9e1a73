#pragma once

#include <cstdint>
#include <vector>

#include "io/internal/pickle.h"

namespace gnn::detail {

/// Compressed sparse rows with every index in range. As in SciPy, a row's columns may be unsorted,
/// and repeated ones add up.
struct PickledMatrix {
  int64_t num_rows = 0;
  int64_t num_columns = 0;  ///< positive, and the one size that the file's length does not bound
  std::vector<int64_t> row_starts;
  std::vector<int64_t> columns;
  std::vector<float> values;
};

/// A SciPy csr_matrix or csr_array, or the non-zeros of a two-dimensional NumPy array.
PickledMatrix read_matrix(PickleValue value);

}  // namespace gnn::detail
