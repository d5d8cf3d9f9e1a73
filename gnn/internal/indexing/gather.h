#pragma once

#include <gnn/indexing/gather.h>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// x[index], for an index that is known to be in range. No gradient.
Tensor take_rows(const Tensor& x, const Tensor& index);

/// The two are each other's gradient.
Tensor gather_groups(const Tensor& x, const GroupsPtr& groups);
Tensor sum_groups(const Tensor& values, const GroupsPtr& groups);
/// The same for an index that is not used again: the CPU adds up single numbers with no sort.
Tensor sum_groups_once(const Tensor& values, const GroupsPtr& groups);

/// gather(), for a new int64 index that is known to be in range. It becomes read-only.
Tensor gather_unchecked(const Tensor& x, const Tensor& index);

/// mask_to_index, read-only, and kept for as long as the mask stands unchanged.
Tensor cached_mask_index(const Tensor& mask);

/// For an index with a row for each element: groups of the flattened elements, one for each element
/// of a tensor with `size` such rows.
GroupsPtr element_groups(std::string_view op, const Tensor& index, int64_t size);

/// A vector with one value to a row, shaped to broadcast over rows of `dims` dimensions in all.
Tensor as_column(const Tensor& values, int dims);

}  // namespace gnn::detail
