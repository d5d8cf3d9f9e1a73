#pragma once

// Puts a graph's nodes in order, joins those that one instruction can compute, and shares out the
// tile's memory.

#include "sparse/internal/expression_graph.h"
#include "sparse/src/tiles/tile_kernel.h"

namespace gnn::detail::expr {

struct Schedule {
  struct Step {
    /// Its `out` and `in` are numbers of slots, and it has no addresses yet.
    TileInstruction instruction;
    /// What a Load or a Product reads.
    Tensor tensor = {};
    /// Which result it makes, if any.
    std::optional<size_t> result = {};
    bool is_shared = false;
  };
  struct Slot {
    int64_t width;
    bool is_shared;
  };

  explicit Schedule(const std::vector<Result>& results);

  /// The shared ones come first.
  std::vector<Step> steps;
  std::vector<Slot> slots;
};

}  // namespace gnn::detail::expr
