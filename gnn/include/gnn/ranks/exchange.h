#pragma once

// An all-to-all of rows. Those on a GPU travel by NCCL, and not through the host.

#include <gnn/core/tensor.h>

namespace gnn {

namespace detail {
class Transfer;
}

/// Rows on their way between the ranks, while this one does other work. It has no gradient. Every
/// rank starts the same exchanges in the same order, from the thread of the ProcessGroup.
class RowExchange {
 public:
  /// Sends the first `send_counts[0]` rows to rank 0, the next to rank 1, and so on. The rows must
  /// not change until finish().
  RowExchange(const Tensor& rows, const std::vector<int64_t>& send_counts);

  /// How many rows come from each rank.
  const std::vector<int64_t>& receive_counts() const { return receive_counts_; }
  /// Waits for the rows that come, which are in the ranks' order and on the device of those sent.
  Tensor finish();

 private:
  std::vector<int64_t> receive_counts_;
  Tensor received_;
  std::shared_ptr<detail::Transfer> transfer_;
};

}  // namespace gnn
