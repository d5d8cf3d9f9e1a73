#include <gnn/core/guards.h>
#include <gnn/ranks/ranks.h>

#include <mutex>

#include "distributed/src/job.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn {

using namespace detail;

namespace {

// Not a stack: a loader's guard lives as long as its iterator, which may be replaced at any time.
std::vector<const int64_t*> shares;
int64_t steps = 0;
/// A share has ended with no step, so its batch may have been kept for a later one.
bool has_lost_share = false;
std::mutex shares_mutex;

int64_t subject_of(const Shape& shape, const Tensor& values) {
  return fingerprint(shape, static_cast<int>(values.dtype()) * 2 + values.device().is_cuda());
}

}  // namespace

int rank() { return current_job() != nullptr ? current_job()->rank() : 0; }
int world_size() { return current_job() != nullptr ? current_job()->size() : 1; }
int64_t bytes_sent() { return current_job() != nullptr ? current_job()->bytes_sent() : 0; }

RowRange own_rows(int64_t rows) {
  GNN_CHECK(rows >= 0, "own_rows", "needs a count of rows, got {}", rows);
  return rows_of_rank(rows, rank(), world_size());
}

Tensor all_reduce(const Tensor& values) {
  GNN_CHECK(values.dtype() != DType::Bool, "all_reduce", "cannot sum {}; cast it to an integer",
            describe(values));
  Job* job = current_job();
  if (job == nullptr) return values.detach().clone();
  const Tensor sum =
      contiguous(values, values.is_floating() ? DType::Float32 : values.dtype()).clone();
  job->handshake(Handshake::AllReduce, subject_of(values.shape(), values));
  job->sum(sum);
  return sum.to(values.dtype());
}

Tensor all_gather(const Tensor& rows) {
  GNN_CHECK(rows.dim() > 0, "all_gather", "{} has no rows; reshape it to [1]", describe(rows));
  Job* job = current_job();
  if (job == nullptr) return rows.detach().clone();
  const std::vector parts(job->size(), contiguous(rows).to(Device::cpu()));
  job->handshake(Handshake::AllGather, subject_of(with_rows(rows.shape(), 0), rows));
  return job->all_to_all(parts).to(rows.device());
}

Tensor broadcast(const Tensor& values, int root) {
  GNN_CHECK(root >= 0 && root < world_size(), "broadcast",
            "there is no rank {}; they are numbered 0 to {}", root, world_size() - 1);
  Tensor copy = contiguous(values).clone();
  if (Job* job = current_job()) {
    job->handshake(Handshake::Broadcast, fingerprint({root}, subject_of(values.shape(), values)));
    job->broadcast(copy, root);
  }
  return copy;
}

void barrier() {
  if (Job* job = current_job()) job->handshake(Handshake::Barrier);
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

int64_t detail::batch_share() {
  const std::lock_guard lock(shares_mutex);
  ++steps;
  GNN_CHECK(!std::exchange(has_lost_share, false) || !shares.empty(), "step",
            "a distributed loader's batch has passed with no step, and this one has no share; step "
            "inside the loader's loop, or under a BatchShareGuard");
  return shares.empty() ? 1 : *shares.back();
}

}  // namespace gnn
