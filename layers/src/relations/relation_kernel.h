#pragma once

// relation_matmul on the CPU. A group is a pair of a relation and a target. A few groups at a time
// are summed over their edges, multiplied and added to the result, all within the cache. There
// must be a group.

#include <gnn/base/dtype.h>

#include <span>
#include <vector>

namespace gnn::detail {

/// The groups [begin, end), all of one relation.
struct GroupRun {
  int64_t relation, begin, end;
};

/// The rows of `x` that each group sums.
struct GroupSums {
  const int32_t* offsets;
  const int32_t* columns;
  const float* factors;  ///< one for each of `columns`, or null
  const void* x;
  DType dtype;
  int64_t width;
};

/// out [nodes, width] = the sums of each node's groups times their relations' weights.
struct RelationMatmulKernel {
  GroupSums sums;
  const int64_t* targets;
  /// Task t owns the nodes from t * block on, and has all their groups.
  std::span<const std::vector<GroupRun>> tasks;
  int64_t block, nodes;
  std::span<const int64_t> ptr;
  const float* weights;
  int64_t width;
  float* out;

  void run_cpu() const;
};

/// out [relations, sums.width, width] = the sum over each relation's groups of their sums,
/// transposed, times their target's row of `y`.
struct RelationOuterKernel {
  GroupSums sums;
  const int64_t* targets;
  std::span<const int64_t> ptr;
  const void* y;
  DType dtype;
  int64_t width;
  float* out;

  void run_cpu() const;
};

}  // namespace gnn::detail
