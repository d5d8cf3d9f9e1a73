#pragma once

// Sorting and selecting. On a GPU these are CUB and Thrust.

#include <gnn/base/device.h>

#include <cstdint>

namespace gnn::detail {

/// Sorts positions by their index, stably. offsets[g] counts the indices below g, for g <= size.
struct SortKernel {
  Device device;
  const int64_t* index;
  int64_t count, size;
  int32_t* offsets;
  int32_t* order;  ///< null if the index is sorted already

  void run_cpu() const;
  void run_cuda() const;
};

/// Lists the positions at which `mask` is set. `out` has room for exactly those.
struct SelectKernel {
  Device device;
  const bool* mask;
  int64_t count;
  int64_t* out;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
