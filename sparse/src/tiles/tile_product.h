#pragma once

// The products of one tile on the CPU, in float or double.

#include <gnn/base/dtype.h>

namespace gnn::detail {

/// out [rows, columns] = a b, plus `addend`. It works in whole strips of up to 8 rows and in whole
/// vectors, so every array needs room past its end. Rows of `out` may be narrower than that.
struct TileProduct {
  DType dtype;
  int64_t rows, columns, depth;
  /// Element (row, k) is a[row * a_row + k * a_step].
  const void* a;
  int64_t a_row, a_step;
  const void* b;
  /// Between its rows, or 0 if it is packed: a panel at a time, as [depth, panel_columns()].
  int64_t b_step;
  void* out;
  int64_t out_row;
  /// It may be null, or `out` if the rows of that are whole vectors.
  const void* addend;
  int64_t addend_row;
  bool applies_relu;

  /// For a product of `columns`, in whole vectors.
  static int64_t panel_columns(DType dtype, int64_t columns);
  void multiply() const;
};

}  // namespace gnn::detail
