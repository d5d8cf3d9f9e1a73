#pragma once

#include <gnn/nn/buffer_parts.h>

namespace gnn {

namespace detail {
struct PatternSide;
}

/// Which entries of a rectangular matrix are stored, in the order given, duplicates included.
///
/// It is immutable and checked once. It sorts itself by row and by column when first needed, and
/// copies share that work. Rows, columns and entries may each number up to 2^31 - 1.
class SparsePattern {
 public:
  SparsePattern() = default;
  /// Copies two integer vectors of one length.
  SparsePattern(const Tensor& row_indices, const Tensor& col_indices, int64_t rows, int64_t cols);
  bool defined() const { return rows_ != nullptr; }

  int64_t rows() const;
  int64_t cols() const;
  int64_t nnz() const { return row_indices().numel(); }
  Device device() const { return row_indices().device(); }
  /// int64 and read-only.
  const Tensor& row_indices() const;
  const Tensor& col_indices() const;

  /// The transpose, with the entries in the same order. Nothing is copied.
  SparsePattern t() const;
  [[nodiscard]] SparsePattern to(Device device) const;

  /// Whether the two are handles to one pattern.
  bool is_same(const SparsePattern& other) const { return rows_ == other.rows_; }

 private:
  friend struct detail::PatternSide;
  std::shared_ptr<const detail::PatternSide> rows_, cols_;
};

template <>
struct detail::BufferParts<SparsePattern> {
  static StateDict split(const SparsePattern& held);
  static SparsePattern join(const FindPart& find, const SparsePattern& held, Device device);
  static void assign(SparsePattern& held, const SparsePattern& joined) { held = joined; }
};

}  // namespace gnn
