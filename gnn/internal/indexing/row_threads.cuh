#pragma once

// The thread mapping of kernels that reduce sorted rows. An item is a chunk or a whole row; chunks
// come first, so that the longest work starts first. Each of an item's `lanes` neighbouring threads
// owns one pack of features and walks all its entries, so no shuffle or atomic is needed and any
// number of lanes fills the warps. Wide rows are tiled over blockIdx.y, which runs slowest: the
// part of the features that is being gathered is then smaller, and more of it stays in L2.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/indexing/csr_view.h"

namespace gnn::detail {

struct RowThread {
  bool has_work;
  bool is_chunk;
  int64_t item;  ///< the chunk's or the row's number
  int64_t pack;
  int32_t begin, end;
};

__device__ __forceinline__ RowThread row_thread(const CsrView& csr, int64_t packs, int lanes) {
  const int64_t position = thread_index() / lanes;
  const int64_t pack = int64_t{blockIdx.y} * lanes + thread_index() % lanes;
  if (position >= int64_t{csr.chunks} + csr.rows || pack >= packs) return {};
  const bool is_chunk = position < csr.chunks;
  const int64_t item = is_chunk ? position : position - csr.chunks;
  const int32_t* bounds = is_chunk ? csr.chunk_bounds + 2 * item : csr.offsets + item;
  return {bounds[1] - bounds[0] <= csr.chunk, is_chunk, item, pack, bounds[0], bounds[1]};
}

inline constexpr int64_t kMaxRowLanes = 64;

/// Launches kernel(arguments, lanes) over all items and packs.
template <class Arguments>
void launch_rows(void (*kernel)(Arguments, int), const CsrView& csr, int64_t packs,
                 const Arguments& arguments, int64_t most_lanes = kMaxRowLanes) {
  constexpr int64_t kMaxGridLayers = 65535;
  const int64_t layers = smaller(ceil_div(packs, most_lanes), kMaxGridLayers);
  const int64_t lanes = ceil_div(packs, layers);
  launch_layers(kernel, (int64_t{csr.chunks} + csr.rows) * lanes, static_cast<int>(layers),
                arguments, static_cast<int>(lanes));
}

}  // namespace gnn::detail
