#pragma once

#include <gnn/nn/parameter.h>

namespace gnn::detail {

/// A table that is read and trained a few rows at a time. No call costs more for a larger table.
/// It is defined in sparse/, which has the kernels.
class RowStore {
 public:
  /// Takes the table as it is, with no copy, and forgets the gradient. Rows go to `compute`.
  void init(Tensor table, Device compute);
  /// `ids` are int64, packed, in range and on the host.
  Tensor pull(const Tensor& ids) const;
  /// Adds a gradient for the rows that pull(ids) gave.
  void push(const Tensor& ids, const Tensor& rows);

  /// The sum in fp32 of all that was pushed, on the device that computes.
  RowSparseGrad gradient();
  void clear_gradient();

 private:
  Tensor table_;
  Device compute_;
  /// Merged only now and then, so that accumulating n gradients is not quadratic.
  std::vector<Tensor> pushed_ids_, pushed_rows_;
  int64_t pushed_count_ = 0;
  RowSparseGrad merged_;
};

}  // namespace gnn::detail
