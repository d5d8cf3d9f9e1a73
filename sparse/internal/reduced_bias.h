#pragma once

#include <gnn/sparse/reduce.h>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// x [groups, ..., F] plus the sum or mean of `bias` [F] over each group's members, as `dtype`.
Tensor add_reduced_bias(const Tensor& x, const Tensor& bias, const GroupsPtr& groups, Reduce reduce,
                        DType dtype);

}  // namespace gnn::detail
