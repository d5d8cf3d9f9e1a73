#pragma once

#include <gnn/sparse/gather.h>
#include <gnn/sparse/reduce.h>

#include "sparse/src/groups.h"

namespace gnn::detail {

/// x[index], for an index that is known to be in range. No gradient.
Tensor take_rows(const Tensor& x, const Tensor& index);

/// The two are each other's gradient.
Tensor gather_groups(const Tensor& x, const GroupsPtr& groups);
Tensor scatter_groups(const Tensor& values, const GroupsPtr& groups, Reduce reduce);

/// A vector with one value to a row, shaped to broadcast over rows of `dims` dimensions in all.
Tensor as_column(const Tensor& values, int dims);

}  // namespace gnn::detail
