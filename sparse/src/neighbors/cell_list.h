#pragma once

#include "sparse/src/neighbors/lattice.h"
#include "sparse/src/neighbors/point_sets.h"

namespace gnn::detail {

/// All pairs within the search's radius, in up to three dimensions. `cells` has none, one for all
/// graphs, or one for each name of a graph. With cells, the pairs cannot be had nearest first.
///
/// In one set, a crowded bin means many pairs. In two it need not, and if the bins would cost far
/// more than the points and their images, the result is undefined.
NeighborList search_cells(const Search& search, bool nearest_first,
                          const std::vector<PeriodicCell>& cells = {});

}  // namespace gnn::detail
