#pragma once

#include "gnn/internal/ops/map.h"
#include "sparse/src/tiles/tile_kernel.h"

namespace gnn::detail {

/// What the CPU's threads share, by the number of the instruction.
struct TilePreparation {
  explicit TilePreparation(const TileKernel& kernel);

  std::vector<MapFunction> functions;
  /// Packed for TileProduct, in the compute type.
  std::vector<const void*> weights;
  Tensor memory;
};

}  // namespace gnn::detail
