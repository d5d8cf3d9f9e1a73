#pragma once

// Kernels that build indices. On a GPU, sorting, selecting and scanning are CUB and Thrust.

#include <gnn/base/device.h>

#include "gnn/src/backend/scalars.h"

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

/// out[i] = terms[0] + ... + terms[i].
struct ScanKernel {
  Device device;
  const int64_t* terms;
  int64_t count;
  int64_t* out;

  void run_cpu() const;
  void run_cuda() const;
};

/// The first position in [begin, end) of ascending `values` whose value is above `bound`.
template <class T>
GNN_HOST_DEVICE int64_t first_above(const T* values, int64_t begin, int64_t end, int64_t bound) {
  while (begin < end) {
    const int64_t middle = (begin + end) / 2;
    if (values[middle] > bound) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

/// out[i] = the r with offsets[r] <= i < offsets[r + 1].
struct RangeOfEachKernel {
  const int64_t* offsets;
  int64_t ranges, count;
  int64_t* out;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    out[i] = first_above(offsets, 0, ranges, i) - 1;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
