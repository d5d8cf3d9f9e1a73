#pragma once

// The processes of a job, which a ProcessGroup joins. Without one, this process is the only rank,
// and all of this still works. docs/distributed.md has the whole picture.

#include <gnn/core/tensor.h>

namespace gnn {

/// This process's number, from 0.
int rank();
int world_size();

/// The rows [first, first + count).
struct RowRange {
  int64_t first = 0, count = 0;
};

/// This rank's part of `rows` rows. Parts follow each other, and the first ones take the remainder.
RowRange own_rows(int64_t rows);

// Every rank must call these, in the same order and from the thread of the ProcessGroup. If another
// rank has ended or is at another call, they throw and do not wait. None has a gradient.

/// The sum of all ranks' tensors. Half types are summed in fp32.
Tensor all_reduce(const Tensor& values);
/// The rows of all ranks, in their order. The number of rows may differ.
Tensor all_gather(const Tensor& rows);
/// The values of rank `root`. The others give a tensor of the same shape and type.
Tensor broadcast(const Tensor& values, int root = 0);
void barrier();

/// What this rank has handed to MPI and NCCL for others so far. A sum or a broadcast counts its
/// tensor once.
int64_t bytes_sent();

/// For a scope, this rank holds `rows` rows of a batch that the ranks have divided, and a Trainer
/// weighs its loss by that. A `distributed` loader does this for each batch; with neither, all
/// ranks weigh the same. With no row, the step calls the loss only to create deferred parameters.
class BatchShareGuard {
 public:
  explicit BatchShareGuard(int64_t rows);
  ~BatchShareGuard();
  BatchShareGuard(const BatchShareGuard&) = delete;
  BatchShareGuard& operator=(const BatchShareGuard&) = delete;

 private:
  int64_t rows_;
  int64_t steps_before_;
};

}  // namespace gnn
