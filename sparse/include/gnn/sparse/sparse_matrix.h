#pragma once

#include <gnn/sparse/pattern.h>

namespace gnn {

/// A pattern and one floating value for each entry. Entries at one place add up.
/// Gradients flow to the values, and so have exactly the pattern, stored zeros included.
class SparseMatrix {
 public:
  SparseMatrix() = default;
  SparseMatrix(SparsePattern pattern, Tensor values);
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
  SparseMatrix to(Device device) const { return {pattern_.to(device), values_.to(device)}; }
  /// Casts the values alone.
  SparseMatrix to(DType dtype) const { return with_values(values_.to(dtype)); }
  Tensor to_dense() const;

 private:
  SparsePattern pattern_;
  Tensor values_;
};

}  // namespace gnn
