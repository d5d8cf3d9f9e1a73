#pragma once

#include <gnn/data/data.h>

namespace gnn {

/// PyG's NormalizeFeatures: subtracts the smallest feature, then divides each row by its sum if
/// that is more than 1. Sparse features must not be negative, since they would turn dense.
[[nodiscard]] Data normalize_features(Data data);

/// Keeps only the features that are not zero. For bags of words, the first layer then does a
/// hundredth of the work, with the same result.
[[nodiscard]] Data to_sparse_features(Data data);

}  // namespace gnn
