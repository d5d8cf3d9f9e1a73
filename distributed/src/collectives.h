#pragma once

#include <gnn/core/tensor.h>

#include <span>

#include "gnn/internal/ranks/communicator.h"

namespace gnn::detail {

using Bytes = std::span<std::byte>;

/// All that the library asks of MPI, for host memory, and of NCCL, for a GPU's. Tensors are
/// contiguous, and every rank makes the same calls in the same order.
class Collectives {
 public:
  virtual ~Collectives() = default;

  /// Starts to replace fp32, int32 or int64 values by their sum, with the same bits on every rank.
  /// They must stay alive and untouched until finish_all_reduces().
  virtual void start_all_reduce(const Tensor& values) = 0;
  virtual void finish_all_reduces() = 0;
  virtual void broadcast(const Tensor& values, int root) = 0;
  /// Starts to send outgoing[r] to rank r, and to fill incoming[r] from it. Both sides know the
  /// sizes, and the memory must outlive the result.
  virtual std::unique_ptr<Transfer> start_exchange(const std::vector<Bytes>& outgoing,
                                                   const std::vector<Bytes>& incoming) = 0;
};

class HostCollectives : public Collectives {
 public:
  /// The same, and waits. It may be called while other exchanges are under way.
  virtual void exchange(const std::vector<Bytes>& outgoing, const std::vector<Bytes>& incoming) = 0;
};

/// The elements of a contiguous tensor; none for an undefined one.
Bytes bytes_in(const Tensor& values);

}  // namespace gnn::detail
