#pragma once

#include <gnn/core/memory.h>

#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace gnn::detail {

/// Throws, with the reason, if the machine has no such device.
void require_present(Device device);
/// Empty if a device that is present can run this build's kernels. It starts a GPU's context.
std::string why_unusable(Device device);
/// Throws, with the reason, unless the device is present and can run them.
void require_usable(Device device);

struct Block {
  void* memory = nullptr;
  size_t bytes = 0;  ///< as asked for
  size_t capacity = 0;
  /// The stream that was current when it was allocated; on the host, the private cache.
  void* stream = nullptr;
  bool used_on_other_streams = false;
};

/// Keeps freed blocks by stream and size class. Work on one stream is ordered, so a block can be
/// reused there at once, without waiting for the kernels that still read it.
class Allocator {
 public:
  static Allocator& of(Device device);

  Block allocate(size_t bytes);
  void deallocate(const Block& block);

  /// A captured graph keeps using the blocks of its stream after their tensors are gone, so they
  /// count as allocated. They take the place of the current stream's free blocks, which are given
  /// back.
  void pin_stream(void* stream);
  void unpin_stream(void* stream);

  /// Gives back the free blocks of one stream or private cache.
  void release(void* stream);
  void empty_cache();
  MemoryStats stats();
  void reset_peak();

 private:
  using Pools = std::map<std::pair<void*, size_t>, std::vector<Block>>;

  explicit Allocator(Device device) : device_(device) {}
  bool has_cache() const;
  std::vector<Block>& pool_for(Block& block);
  // These two are called without the mutex: they may wait for a capture, which needs it.
  void* take_from_system(size_t capacity);
  template <class Predicate>
  void release_pools(const Predicate& should_release);

  const Device device_;
  std::mutex mutex_;
  Pools pools_;
  std::set<void*> pinned_streams_;
  MemoryStats stats_;
};

}  // namespace gnn::detail
