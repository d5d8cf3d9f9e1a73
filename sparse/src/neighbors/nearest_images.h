#pragma once

#include "sparse/src/neighbors/lattice.h"
#include "sparse/src/neighbors/point_sets.h"

namespace gnn::detail {

/// The search's `most` nearest, or else all within its radius, in periodic cells.
NeighborList nearest_images(const Search& search, const std::vector<PeriodicCell>& cells);

}  // namespace gnn::detail
