#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

struct KnnInterpolateOptions {
  /// [N] and [M], ascending. Give both or neither.
  Tensor batch_x = {}, batch_y = {};
  int64_t k = 3;
};

/// The feature propagation of Qi et al.'s PointNet++: for each point of `pos_y`, the mean of `x` at
/// its `k` nearest points of `pos_x`, weighted by 1 / distance². It is 0 if its graph has none.
///
/// x: [N, F];  pos_x: [N, D];  pos_y: [M, D];  result: [M, F]. The positions get no gradient.
Tensor knn_interpolate(const Tensor& x, const Tensor& pos_x, const Tensor& pos_y,
                       const KnnInterpolateOptions& options = {});

}  // namespace gnn
