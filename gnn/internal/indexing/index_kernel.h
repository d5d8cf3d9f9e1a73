#pragma once

// Kernels that build indices. On a GPU, sorting, selecting and scanning are CUB and Thrust.

#include <gnn/base/device.h>

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Copies one or two indices of one length into int64, and says what it finds in each.
struct CheckIndexKernel {
  /// The first two are flags. The others count the groups of more than `chunk`, and their chunks.
  enum Finding { kOutside, kUnsorted, kLongGroups, kChunks, kFindings };

  struct Side {
    const void* given;
    DType dtype;
    int64_t stride, size;
    int64_t* copy;      ///< null if none is wanted
    int32_t* findings;  ///< zeros, one for each Finding
    /// GPU only: zeros. Group g counts its members in g % counter_count, unless that is 0.
    int32_t* counters;
    int32_t counter_count;
  };

  Side sides[2];
  int side_count;
  int64_t count;
  int32_t chunk;

  void run_cpu() const;
  void run_cuda() const;
};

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

/// out[k] = columns[order[k]], or with no order columns[k].
struct SortColumnsKernel {
  const int64_t* columns;
  const int32_t* order;
  int64_t count;
  int32_t* out;

  GNN_HOST_DEVICE void operator()(int64_t k) const {
    out[k] = static_cast<int32_t>(columns[order != nullptr ? order[k] : k]);
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// out[g] = the size of group g, or 1 if it is empty.
struct DivisorsKernel {
  const int32_t* offsets;
  int64_t groups;
  float* out;

  GNN_HOST_DEVICE void operator()(int64_t g) const {
    const int32_t length = offsets[g + 1] - offsets[g];
    out[g] = static_cast<float>(length > 0 ? length : 1);
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Sorted rows, of which those with more than `chunk` entries are cut into chunks.
struct ChunkedRows {
  /// A tally is this times a count of long rows, plus a count of chunks: one scan adds up both.
  static constexpr int64_t kLongRow = int64_t{1} << 32;

  const int32_t* offsets;
  int64_t count;
  int32_t chunk;

  GNN_HOST_DEVICE int64_t chunks_of(int64_t row) const {
    const int32_t length = offsets[row + 1] - offsets[row];
    return length > chunk ? ceil_div(length, chunk) : 0;
  }
};

struct CountChunksKernel {
  ChunkedRows rows;
  int64_t* tallies;

  GNN_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t chunks = rows.chunks_of(row);
    tallies[row] = chunks > 0 ? ChunkedRows::kLongRow + chunks : 0;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Fills the three lists of a CsrView from the running sums of the tallies.
struct ListChunksKernel {
  ChunkedRows rows;
  const int64_t* tallies;
  int32_t *chunk_bounds, *long_row, *first_chunk;

  GNN_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t chunks = rows.chunks_of(row);
    if (chunks == 0) return;
    const int64_t slot = tallies[row] / ChunkedRows::kLongRow - 1;
    const int64_t first = tallies[row] % ChunkedRows::kLongRow - chunks;
    long_row[slot] = static_cast<int32_t>(row);
    if (slot == 0) first_chunk[0] = 0;
    first_chunk[slot + 1] = static_cast<int32_t>(first + chunks);
    int32_t begin = rows.offsets[row];
    for (int64_t c = first; c < first + chunks; ++c) {
      chunk_bounds[2 * c] = begin;
      begin += smaller(rows.chunk, rows.offsets[row + 1] - begin);
      chunk_bounds[2 * c + 1] = begin;
    }
  }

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

/// out[i] = terms[0] + ... + terms[i]. The two may be one array.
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
