#pragma once

#include "sparse/src/neighbors/neighbor_heap.h"

namespace gnn::detail {

/// Farthest point sampling in each graph, none of which is empty.
struct FpsKernel {
  /// The distance of a point that was picked, which is below any other.
  static constexpr double kPicked = -1;

  const double* coordinates;  ///< [dims, points]
  int64_t points, dims, graphs;
  const int64_t *point_ptr, *sample_ptr, *starts;
  /// Infinity at first: each point's squared distance from the nearest sample.
  double* distances;
  int64_t* samples;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
