#pragma once

#include <gnn/core/tensor.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gnn/internal/core/allocator.h"

namespace gnn::detail {

class DeferredKernel;

/// The memory behind a tensor and its views.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  Storage(size_t bytes, Device device);
  /// Borrows the caller's memory.
  Storage(void* memory, Device device, std::shared_ptr<void> owner);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  Device device() const { return device_; }
  /// The address, for work that is about to be queued on the current stream.
  void* use();
  /// Work on another stream may still be reading it.
  bool is_used_on_other_streams() const { return used_on_other_streams_; }
  /// Another library will use it on `stream`, or on one that is not known.
  void lend(std::optional<void*> stream) {
    if (device_.is_cuda() && stream != block_.stream) used_on_other_streams_ = true;
  }
  /// Fills it from the host with no wait. Its first use on another stream then waits.
  void upload(const void* from);

  /// Counts the changes made in place.
  std::atomic<uint64_t> version = 0;
  /// Part of a graph's structure: it never changes again.
  bool frozen = false;
  /// The user holds a pointer to it, so it may change without the version showing it.
  std::atomic<bool> exposed = false;
  /// The kernel that writes it, if that was held back.
  std::shared_ptr<DeferredKernel> producer;

 private:
  Device device_;
  Block block_;
  std::atomic<bool> used_on_other_streams_ = false;
  std::atomic<bool> may_be_uploading_ = false;
  std::shared_ptr<void> owner_;
};

/// What a step under capture relies on, besides the memory of its own pool.
struct CaptureLog {
  std::map<Storage*, std::shared_ptr<Storage>> inputs;
  /// Indices whose sorted or selected form is built into the graph, with their versions then.
  std::map<std::shared_ptr<Storage>, uint64_t> indices;
  std::vector<std::weak_ptr<Storage>> written;
  const int64_t* random_state = nullptr;
  uint64_t random_calls = 0;
  Tensor counters;  ///< see arrival_counters
};

/// The calling thread's log while it captures, else null.
CaptureLog*& capture_log();

}  // namespace gnn::detail
