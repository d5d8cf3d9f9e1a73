#pragma once

#include <gnn/base/device.h>

#include <cstdint>

namespace gnn {

/// Counters of one device's caching allocator.
struct MemoryStats {
  int64_t allocated_bytes = 0;     ///< held by live tensors
  int64_t peak_bytes = 0;          ///< the most that was, since reset_peak_memory()
  int64_t reserved_bytes = 0;      ///< taken from the system, cached blocks included
  int64_t system_allocations = 0;  ///< stands still in steady steps
};

MemoryStats memory_stats(Device device = {});
void reset_peak_memory(Device device = {});

/// Gives cached blocks back to the system.
void empty_cache(Device device = {});

}  // namespace gnn
