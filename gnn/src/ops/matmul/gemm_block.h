#pragma once

// The inner part of a dense product on the CPU: one block, on one thread, in fp32.

#include <gnn/base/dtype.h>

namespace gnn::detail {

/// A block of a row-major matrix, or of its transpose.
struct MatrixBlock {
  const void* data;
  DType dtype;
  int64_t first;  ///< the block's first element
  bool transposed;
  int64_t leading;
  int64_t rows, columns;
};

/// The rows of the left factor that pass through the registers together.
inline constexpr int64_t kStripRows = 6;
/// No block is longer on any side.
inline constexpr int64_t kLongestBlock = 768;

/// The floats that either factor's block may take in the layout of the inner loop.
inline int64_t packed_floats(int64_t depth, int64_t length) { return (depth + 3) * (length + 64); }

/// Copies the right factor into panels a few vectors wide, which the inner loop reads in sequence.
void pack_right_factor(const MatrixBlock& b, float* panels);

/// sums [a.rows, columns] = a times the packed factor, or += that. `buffer` is for packing `a`.
struct BlockProduct {
  MatrixBlock a;
  const float* panels;
  int64_t columns;
  float* sums;
  int64_t leading;
  bool adds_to_sums;
  float* buffer;

  void multiply() const;
};

}  // namespace gnn::detail
