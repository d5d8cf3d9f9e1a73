#pragma once

#include <gnn/base/device.h>

#include <cstdint>

namespace gnn {

/// Counters of one device's caching allocator.
struct MemoryStats {
  int64_t allocated_bytes = 0;     ///< held by live tensors and by captured steps
  int64_t peak_bytes = 0;          ///< the most that was, since reset_peak_memory()
  int64_t reserved_bytes = 0;      ///< taken from the system, cached blocks included
  int64_t system_allocations = 0;  ///< stands still in steady steps
};

MemoryStats memory_stats(Device device = {});
void reset_peak_memory(Device device = {});

/// Gives cached blocks back to the system.
void empty_cache(Device device = {});

/// For a scope, this thread's CPU tensors come from a cache of its own, in which any block that is
/// large enough will do. What a serving thread takes from the system then depends on its largest
/// input, and not on how it interleaves with others. On a GPU, each stream has its own cache.
class PrivateCacheGuard {
 public:
  PrivateCacheGuard();
  ~PrivateCacheGuard();
  PrivateCacheGuard(const PrivateCacheGuard&) = delete;
  PrivateCacheGuard& operator=(const PrivateCacheGuard&) = delete;

 private:
  void* previous_;
};

}  // namespace gnn
