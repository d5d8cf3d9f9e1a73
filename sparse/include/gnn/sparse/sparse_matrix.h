#pragma once

#include <gnn/sparse/pattern.h>

namespace gnn {

/// A pattern and one floating value for each entry. Duplicate entries add up.
/// Gradients flow to the values, so each stored entry has one, even if its value is 0.
class SparseMatrix {
 public:
  SparseMatrix() = default;
  SparseMatrix(SparsePattern pattern, Tensor values);
  /// These copy the indices, which may be unsorted and repeat, and keep the entries in their order.
  static SparseMatrix from_coo(const Tensor& row_indices, const Tensor& col_indices,
                               const Tensor& values, int64_t rows, int64_t cols);
  static SparseMatrix from_csr(const Tensor& row_ptr, const Tensor& col_indices,
                               const Tensor& values, int64_t rows, int64_t cols);
  static SparseMatrix from_csc(const Tensor& col_ptr, const Tensor& row_indices,
                               const Tensor& values, int64_t rows, int64_t cols);
  /// The elements of a matrix that are not zero.
  static SparseMatrix from_dense(const Tensor& dense);
  bool defined() const { return pattern_.defined(); }

  const SparsePattern& pattern() const { return pattern_; }
  /// [nnz], in the pattern's order.
  const Tensor& values() const { return values_; }
  int64_t rows() const { return pattern_.rows(); }
  int64_t cols() const { return pattern_.cols(); }
  int64_t nnz() const { return pattern_.nnz(); }
  DType dtype() const { return values_.dtype(); }
  Device device() const { return values_.device(); }

  /// The same pattern with other values, such as a Parameter's.
  SparseMatrix with_values(Tensor values) const { return {pattern_, std::move(values)}; }
  SparseMatrix t() const { return {pattern_.t(), values_}; }
  [[nodiscard]] SparseMatrix to(Device device) const {
    return {pattern_.to(device), values_.to(device)};
  }
  /// Casts the values alone.
  [[nodiscard]] SparseMatrix to(DType dtype) const { return with_values(values_.to(dtype)); }
  /// Sums duplicates, and sorts by row and then by column. The sort is cached with the pattern.
  SparseMatrix coalesce() const;
  /// The rows that a bool mask or an integer index picks.
  SparseMatrix operator[](const Tensor& chosen) const;

  Tensor to_dense() const;

 private:
  SparsePattern pattern_;
  Tensor values_;
};

template <>
struct detail::BufferParts<SparseMatrix> {
  static StateDict split(const SparseMatrix& held);
  static SparseMatrix join(const FindPart& find, const SparseMatrix& held, Device device);
  static void assign(SparseMatrix& held, const SparseMatrix& joined);
};

}  // namespace gnn
