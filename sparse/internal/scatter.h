#pragma once

#include <gnn/sparse/reduce.h>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// scatter along dimension 0, for an index that has been checked.
Tensor scatter_groups(const Tensor& values, const GroupsPtr& groups, Reduce reduce);

}  // namespace gnn::detail
