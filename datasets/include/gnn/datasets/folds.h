#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// For cross-validation: a fold in [0, folds) for each integer label, as int64 on the labels'
/// device. The folds' sizes differ by at most 1, and so do their counts of each class.
Tensor stratified_folds(const Tensor& labels, int64_t folds, uint64_t seed = 0);

}  // namespace gnn
