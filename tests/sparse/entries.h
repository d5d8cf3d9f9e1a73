#pragma once

#include <gnn/sparse/sparse_matrix.h>

#include "tests/support/reference.h"

namespace gnn::test {

/// A random sparse pattern, unsorted, with repeats, empty rows and a hub on each side.
struct Entries {
  int64_t rows, cols;
  Indices row, col;

  Entries(int64_t row_count, int64_t col_count, int64_t count, Cases& cases)
      : rows(row_count),
        cols(col_count),
        row(cases.skewed_indices(count, rows)),
        col(cases.skewed_indices(count, cols)) {}

  int64_t size() const { return std::ssize(row); }

  SparsePattern pattern(Device device) const {
    return {tensor(row).to(device), tensor(col).to(device), rows, cols};
  }

  Array dense(const Array& values) const {
    Array out({rows, cols});
    for (int64_t e = 0; e < size(); ++e) out(row[e], col[e]) += values[e];
    return out;
  }
};

}  // namespace gnn::test
