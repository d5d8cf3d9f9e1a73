#pragma once

#include <gnn/nn/parameter.h>

#include "gnn/internal/ranks/communicator.h"

namespace gnn::detail {

/// A table that is read and trained a few rows at a time. No call costs more for a larger table.
class RowStore {
 public:
  /// Takes the table as it is, with no copy, and forgets the gradient. Rows go to `compute`.
  void init(Tensor table, Device compute);
  /// The same for this rank's rows of a sharded table. Every rank calls it.
  void init_shard(Tensor rows, int64_t whole_rows, Device compute);
  /// `ids` are int64, contiguous, in range and on the host.
  Tensor pull(const Tensor& ids) const;
  /// Adds a gradient for the rows that pull(ids) gave.
  void push(const Tensor& ids, const Tensor& rows);

  /// The upcast sum of all that was pushed, on the device that computes.
  RowSparseGrad gradient();
  void clear_gradient();

  /// Replaces the gradient by what all ranks have sent for the rows that this one holds.
  void set_exchanged(const Tensor& ids, const Tensor& rows);
  /// Whether nothing was pushed since.
  bool is_exchanged() const { return is_exchanged_; }

 private:
  Tensor table_;
  Device compute_;
  /// Merged only now and then, so that accumulating n gradients is not quadratic.
  std::vector<Tensor> pushed_ids_, pushed_rows_;
  int64_t pushed_count_ = 0;
  RowSparseGrad merged_;
  /// Null unless the table is sharded.
  std::unique_ptr<TableShard> shard_;
  bool is_exchanged_ = false;
};

}  // namespace gnn::detail
