#pragma once

#include <gnn/core/tensor.h>

#include <any>
#include <functional>
#include <iterator>
#include <optional>

namespace gnn {

namespace detail {

/// Makes the batch of the inputs at these positions, which are on the CPU. One thread at a time
/// calls it.
using BatchMaker = std::function<std::any(const Tensor& positions, uint64_t seed)>;
/// Gives an epoch's batches in turn, and then nothing.
using BatchSource = std::function<std::any()>;

struct LoaderPlan {
  const char* op;
  int64_t inputs, batch_size;
  bool shuffle, drop_last;
  std::optional<uint64_t> seed;
  int num_workers;
  bool distributed;
  /// Called once for each worker, as an epoch starts.
  std::function<BatchMaker()> new_maker;
};

class LoaderBase {
 protected:
  explicit LoaderBase(LoaderPlan plan);
  int64_t count_batches() const;
  BatchSource start_epoch();

  uint64_t epoch_ = 0;

 private:
  LoaderPlan plan_;
};

}  // namespace detail

/// What loaders share: each loop over one is a new epoch.
///
///     for (const auto& batch : loader) trainer.step([&] { return loss_of(batch); });
///
/// The batches depend on the seed, and not on the device or the number of threads or workers.
/// Without a seed of its own, a loader draws from the process's generator, which manual_seed sets
/// and checkpoints keep.
template <class Item>
class Loader : public detail::LoaderBase {
 public:
  class Iterator {
   public:
    using value_type = Item;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(detail::BatchSource source) : source_(std::move(source)), item_(source_()) {}
    const Item& operator*() const { return std::any_cast<const Item&>(item_); }
    const Item* operator->() const { return &**this; }
    Iterator& operator++() {
      item_.reset();  // first, so that the next batch can have its memory
      item_ = source_();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !item_.has_value(); }

   private:
    detail::BatchSource source_;
    std::any item_;
  };

  /// The batches in an epoch.
  int64_t size() const { return count_batches(); }
  /// For a loader with a seed of its own: the number of the next epoch, as when a run is resumed.
  void set_epoch(uint64_t epoch) { epoch_ = epoch; }

  Iterator begin() { return Iterator(start_epoch()); }
  std::default_sentinel_t end() const { return {}; }

 protected:
  using LoaderBase::LoaderBase;
};

}  // namespace gnn
