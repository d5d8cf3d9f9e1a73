#pragma once

// Lists of consecutive ranges, given by int64 offsets from 0.
// Range i is [offsets[i], offsets[i + 1]).

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// The offsets of ranges with these lengths.
Tensor offsets_of(const Tensor& lengths);

/// Read-only int64: for each position, the range that it lies in.
Tensor range_of_each(std::string_view op, const Tensor& offsets);

struct Members {
  Tensor choice;    ///< which of the chosen groups, in ascending order
  Tensor position;  ///< in the groups' index
};

/// The members of each of the `chosen` groups in turn. Groups may be chosen many times.
Members members_of(std::string_view op, const Groups& groups, const Tensor& chosen);

/// ptr2index, with errors in the name of `op`.
Tensor index_of_ptr(std::string_view op, const Tensor& ptr);

}  // namespace gnn::detail
