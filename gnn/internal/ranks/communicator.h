#pragma once

// All that the folders before distributed/ know of other ranks. A ProcessGroup supplies it.

#include <gnn/ranks/ranks.h>

#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// This rank's rows of a table that the ranks have divided. The others can read them while it
/// lives.
class TableShard {
 public:
  virtual ~TableShard() = default;

  /// Fetches rows of the whole table from their owners, to the host. The ids ascend and are on the
  /// host. The other ranks need not read at the same time.
  virtual Tensor read(const Tensor& distinct_ids) const = 0;
};

/// Messages on their way. Its destructor waits for them too.
class Transfer {
 public:
  virtual ~Transfer() = default;
  virtual void wait() = 0;
};

class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int64_t bytes_sent() const = 0;
  /// Whether there are other ranks, and this thread may talk to them.
  virtual bool has_others() const = 0;

  /// As in <gnn/ranks/ranks.h>, with arguments that have been checked.
  virtual Tensor all_reduce(const Tensor& values) = 0;
  virtual Tensor all_gather(const Tensor& rows) = 0;
  virtual Tensor broadcast(const Tensor& values, int root) = 0;
  virtual void barrier() = 0;

  struct Exchange {
    std::vector<int64_t> receive_counts;
    /// Filled once the transfer has been waited for.
    Tensor received;
    std::unique_ptr<Transfer> transfer;
  };
  /// As RowExchange, with contiguous rows.
  virtual Exchange start_exchange(const Tensor& rows, const std::vector<int64_t>& send_counts) = 0;

  struct Gathered {
    Tensor values;  ///< stacked
    std::vector<int64_t> counts;
  };
  /// The contiguous host tensors and the counts of all ranks that make this call now. A rank that
  /// waits in another call, as one with no part of a batch does, stays out. A backward pass may
  /// call it.
  virtual Gathered gather_from_present(const Tensor& values, int64_t count) = 0;

  /// Every rank calls it, with its own_rows() of a table.
  virtual std::unique_ptr<TableShard> shard_table(const Tensor& rows, int64_t whole_rows) = 0;
  /// Every rank calls it before it changes its shard, which others may still be reading.
  virtual void wait_for_readers() = 0;
};

/// Null outside a ProcessGroup.
Communicator*& current_communicator();
/// Throws outside a ProcessGroup.
Communicator& running_communicator();

/// Rank `rank`'s part of `rows` rows.
RowRange rows_of_rank(int64_t rows, int rank, int ranks);

/// Every rank calls it, and gets the key that rank 0 has given.
RandomKey broadcast_key(const RandomKey& key);

/// For a step: the count of the innermost BatchShareGuard, or 1.
int64_t batch_share();
/// Whether a step now would be one on a partitioned graph: there are parts, and no BatchShareGuard.
bool is_step_on_parts();

}  // namespace gnn::detail
