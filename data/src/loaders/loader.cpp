#include <gnn/core/guards.h>
#include <gnn/data/loader.h>
#include <gnn/ops/factories.h>

#include <deque>
#include <future>

#include "data/internal/draws.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/core/thread_generator.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn::detail {
namespace {

constexpr int kMaxWorkers = 256;

/// With w workers, batch i + w starts when batch i is handed out, and takes over its maker.
class Epoch {
 public:
  Epoch(const LoaderPlan& plan, int64_t batches, const RandomKey& key)
      : plan_(plan), batches_(batches), key_(key), order_(arange(plan.inputs)) {
    if (plan.shuffle) shuffle({address<int64_t>(order_), size_t(order_.numel())}, {key, 0});
    for (int i = 0; i < std::max(plan.num_workers, 1); ++i) makers_.push_back(plan.new_maker());
    for (int i = 0; i < plan.num_workers; ++i) start_next();
  }

  std::any next() {
    share_.reset();
    if (handed_out_ == batches_) return {};
    if (plan_.distributed) share_.emplace(own_inputs(handed_out_).count);
    ++handed_out_;
    if (plan_.num_workers == 0) return make(started_++);
    std::future<std::any> first = std::move(pending_.front());
    pending_.pop_front();
    std::any batch = first.get();
    start_next();
    return batch;
  }

 private:
  RowRange own_inputs(int64_t batch) const {
    const int64_t first = batch * plan_.batch_size;
    const RowRange part =
        rows_of_rank(std::min(plan_.batch_size, plan_.inputs - first), rank_, ranks_);
    return {first + part.first, part.count};
  }

  std::any make(int64_t batch) const {
    const auto [first, count] = own_inputs(batch);
    Draws draws(key_, batch + 1);
    const uint64_t seed = draws.seed() + rank_;
    // What a transform draws must not depend on which thread comes first.
    const ThreadGeneratorGuard own_draws(draws.seed() + rank_);
    return makers_[batch % makers_.size()](order_.slice(0, first, first + count), seed);
  }

  void start_next() {
    if (started_ == batches_) return;
    // On the caller's stream, a batch needs no event and its memory no second pool.
    pending_.push_back(
        std::async(std::launch::async,
                   [this, batch = started_++, stream = current_stream(), records = grad_enabled()] {
                     set_num_threads(1);
                     const StreamGuard on_stream(stream);
                     const GradModeGuard grad_mode(records);
                     return make(batch);
                   }));
  }

  LoaderPlan plan_;
  int rank_ = plan_.distributed ? rank() : 0;
  int ranks_ = plan_.distributed ? world_size() : 1;
  std::optional<BatchShareGuard> share_;
  int64_t batches_, started_ = 0, handed_out_ = 0;
  RandomKey key_;
  Tensor order_;
  std::vector<BatchMaker> makers_;
  /// Last, so that the workers end before anything that they read.
  std::deque<std::future<std::any>> pending_;
};

}  // namespace

LoaderBase::LoaderBase(LoaderPlan plan) : plan_(std::move(plan)) {
  GNN_CHECK(plan_.batch_size >= 1, plan_.op, "batch_size must be at least 1, got {}",
            plan_.batch_size);
  GNN_CHECK(plan_.num_workers >= 0 && plan_.num_workers <= kMaxWorkers, plan_.op,
            "num_workers must be in [0, {}], got {}", kMaxWorkers, plan_.num_workers);
  plan_.batch_size = std::min(plan_.batch_size, plan_.inputs + 1);
}

int64_t LoaderBase::count_batches() const {
  return plan_.drop_last ? plan_.inputs / plan_.batch_size
                         : ceil_div(plan_.inputs, plan_.batch_size);
}

BatchSource LoaderBase::start_epoch() {
  require_eager("loading a batch");
  // Epochs count down from the top, far from the calls that dropout makes under the same seed.
  RandomKey key = plan_.seed ? RandomKey{*plan_.seed, ~epoch_++} : reserve_random_calls(1);
  if (plan_.distributed) key = broadcast_key(key);
  return [epoch = std::make_shared<Epoch>(plan_, count_batches(), key)] { return epoch->next(); };
}

}  // namespace gnn::detail
