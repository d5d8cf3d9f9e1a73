#include <gnn/core/guards.h>
#include <gnn/ranks/ranks.h>

#include <mutex>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn {

using namespace detail;

namespace {

// Not a stack: a loader's guard lives as long as its iterator, which may be replaced at any time.
std::vector<const int64_t*> shares;
int64_t steps = 0;
/// A share has ended with no step, so its batch may have been kept for a later one.
bool has_lost_share = false;
std::mutex shares_mutex;

bool is_joined() { return current_communicator() != nullptr; }

}  // namespace

Communicator*& detail::current_communicator() {
  static Communicator* communicator = nullptr;
  return communicator;
}

Communicator& detail::running_communicator() {
  GNN_CHECK(
      current_communicator() != nullptr, "ranks",
      "the ProcessGroup has ended; it must outlive all use of its Trainers and sharded tables");
  return *current_communicator();
}

int rank() { return is_joined() ? current_communicator()->rank() : 0; }
int world_size() { return is_joined() ? current_communicator()->size() : 1; }
int64_t bytes_sent() { return is_joined() ? current_communicator()->bytes_sent() : 0; }

RowRange detail::rows_of_rank(int64_t rows, int rank, int ranks) {
  const int64_t each = rows / ranks, remainder = rows % ranks;
  return {rank * each + std::min<int64_t>(rank, remainder), each + (rank < remainder ? 1 : 0)};
}

RowRange own_rows(int64_t rows) {
  GNN_CHECK(rows >= 0, "own_rows", "needs a count of rows, got {}", rows);
  return rows_of_rank(rows, rank(), world_size());
}

Tensor all_reduce(const Tensor& values) {
  require_plain("all_reduce", values);
  GNN_CHECK(values.dtype() != DType::Bool, "all_reduce", "cannot sum {}; cast it to an integer",
            describe(values));
  return is_joined() ? current_communicator()->all_reduce(values) : values.detach().clone();
}

Tensor all_gather(const Tensor& rows) {
  require_plain("all_gather", rows);
  GNN_CHECK(rows.dim() > 0, "all_gather", "{} has no rows; reshape it to [1]", describe(rows));
  return is_joined() ? current_communicator()->all_gather(rows) : rows.detach().clone();
}

Tensor broadcast(const Tensor& values, int root) {
  require_plain("broadcast", values);
  GNN_CHECK(root >= 0 && root < world_size(), "broadcast",
            "there is no rank {}; they are numbered 0 to {}", root, world_size() - 1);
  return is_joined() ? current_communicator()->broadcast(values, root) : contiguous(values).clone();
}

void barrier() {
  if (is_joined()) current_communicator()->barrier();
}

RandomKey detail::broadcast_key(const RandomKey& key) {
  const std::vector own = {static_cast<int64_t>(key.seed), static_cast<int64_t>(key.call)};
  const std::vector<int64_t> first = broadcast(tensor(own)).to_vector<int64_t>();
  return {static_cast<uint64_t>(first[0]), static_cast<uint64_t>(first[1])};
}

BatchShareGuard::BatchShareGuard(int64_t rows) : rows_(rows) {
  GNN_CHECK(rows >= 0, "BatchShareGuard", "needs a count of rows, got {}", rows);
  const std::lock_guard lock(shares_mutex);
  steps_before_ = steps;
  shares.push_back(&rows_);
}

BatchShareGuard::~BatchShareGuard() {
  const std::lock_guard lock(shares_mutex);
  std::erase(shares, &rows_);
  has_lost_share |= steps == steps_before_ && grad_enabled() && world_size() > 1;
}

bool detail::is_step_on_parts() {
  const std::lock_guard lock(shares_mutex);
  return parts_exist() && shares.empty();
}

int64_t detail::batch_share() {
  const std::lock_guard lock(shares_mutex);
  ++steps;
  GNN_CHECK(!std::exchange(has_lost_share, false) || !shares.empty(), "step",
            "a distributed loader's batch has passed with no step, and this one has no share; step "
            "inside the loader's loop, or under a BatchShareGuard");
  return shares.empty() ? 1 : *shares.back();
}

}  // namespace gnn
