#pragma once

#include <gnn/nn/parameter.h>

#include <optional>

namespace gnn::detail {

/// A table that is read and trained a few rows at a time. No call costs more for a larger table.
/// It is defined in sparse/, which has the kernels.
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

  /// The sum in fp32 of all that was pushed, on the device that computes.
  RowSparseGrad gradient();
  void clear_gradient();

  /// Every rank calls it, with its gradient(). That becomes the sum of all ranks' gradients, for
  /// the rows that this rank holds.
  void exchange(const RowSparseGrad& own);
  /// Whether nothing was pushed since.
  bool is_exchanged() const { return is_exchanged_; }

 private:
  struct Shard {
    int64_t whole_rows;
    /// The job's, which serves the rows for as long as this holds the server.
    int64_t number;
    std::shared_ptr<void> server;
  };

  /// The ids ascend. The rows are on the host.
  Tensor pull_from_owners(const Shard& shard, const Tensor& distinct_ids) const;

  Tensor table_;
  Device compute_;
  /// Merged only now and then, so that accumulating n gradients is not quadratic.
  std::vector<Tensor> pushed_ids_, pushed_rows_;
  int64_t pushed_count_ = 0;
  RowSparseGrad merged_;
  std::optional<Shard> shard_;
  bool is_exchanged_ = false;
};

}  // namespace gnn::detail
