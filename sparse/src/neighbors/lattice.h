#pragma once

#include <gnn/sparse/neighbor_list.h>

#include <array>
#include <vector>

namespace gnn::detail {

using Vector3 = std::array<double, 3>;
using Matrix3 = std::array<Vector3, 3>;

/// A structure's cell on the host. The vectors of axes that are not periodic are zero.
struct PeriodicCell {
  Matrix3 vectors = {};
  std::array<bool, 3> periodic = {};

  /// Row i, times a position, counts cells along axis i. It is zero for an open axis.
  Matrix3 duals() const;
  /// Of a cube, square or line as large as the cell is along its periodic axes.
  double mean_side() const;
};

/// Throws unless `cell` is a floating [3, 3] or [B, 3, 3].
void require_cell_shape(std::string_view op, const Tensor& cell);

/// One checked cell for all structures or one for each, and none if no axis is periodic.
std::vector<PeriodicCell> periodic_cells(std::string_view op, const NeighborOptions& options);

/// A cell for kernels. Its images are counted along a reduced basis: the shortest vectors that span
/// the same lattice. So a skewed cell needs no more of them than an upright one.
struct Lattice {
  Lattice(std::string_view op, const PeriodicCell& cell, double cutoff);

  double vectors[3][3];
  /// Of the reduced basis, as are the next two.
  double duals[3][3];
  /// Its vectors, in whole multiples of the cell's.
  double steps[3][3];
  /// The cutoff, in cells; 0 along an open axis.
  double reach[3];
};

}  // namespace gnn::detail
