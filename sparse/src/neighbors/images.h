#pragma once

#include "sparse/src/neighbors/cell_kernel.h"
#include "sparse/src/neighbors/point_sets.h"

namespace gnn::detail {

/// Bins are this much wider than the radius, and images reach this much farther, so that rounding
/// loses no pair.
inline constexpr double kRadiusMargin = 1.001;

/// The cell of one of the set's graphs. `cells` has one for all, or one for each name of a graph.
const PeriodicCell& cell_of(std::string_view op, const std::vector<PeriodicCell>& cells,
                            const PointSet& set, int64_t graph);

struct ImageArrays {
  ImageArrays(int64_t total, Device device);
  BinnedImages view() const;

  Tensor keys, images, coordinates;
};

/// The images of each point in turn, with no keys yet.
struct PlacedImages {
  ImageArrays arrays;
  Tensor bins, groups;
};

PlacedImages place_images(std::string_view op, const CellPoints& points, double bin_width,
                          Device device);

}  // namespace gnn::detail
