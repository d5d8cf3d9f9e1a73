#pragma once

#include <cstdint>

namespace gnn::detail {

/// The width of a CUDA grid. Throws past 2^31 - 1, where a cast might leave work undone in silence.
unsigned checked_blocks(int64_t blocks);

/// The memory through which the blocks of one launch join their results.
struct GridScratch {
  float* partials;
  unsigned* counters;  ///< one for each layer of the grid
  int blocks;          ///< in each layer
};

}  // namespace gnn::detail
