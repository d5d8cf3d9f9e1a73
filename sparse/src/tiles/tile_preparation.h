#pragma once

#include "gnn/internal/ops/map.h"
#include "sparse/src/tiles/tile_kernel.h"

namespace gnn::detail {

/// What the CPU's threads share, by the number of the instruction.
struct TilePreparation {
  explicit TilePreparation(const TileKernel& kernel);

  /// To whole vectors.
  static int64_t padded(int64_t count) { return ceil_div(count, 16) * 16; }

  std::vector<MapFunction> functions;
  /// [inner, padded(count)], in the compute type.
  std::vector<const void*> weights;
  Tensor memory;
};

}  // namespace gnn::detail
