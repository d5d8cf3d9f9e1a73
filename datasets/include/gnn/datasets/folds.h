#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// For cross-validation: a fold in [0, folds) for each integer label, as int64 on the labels'
/// device. The folds, and each class's share of them, differ in size by at most 1.
Tensor stratified_folds(const Tensor& labels, int64_t folds, uint64_t seed = 0);

}  // namespace gnn
