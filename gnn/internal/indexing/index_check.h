#pragma once

// Checks users' indices. The one pass also learns all that the host needs to plan their kernels, so
// a new graph costs a GPU one wait.

#include <span>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

struct UncheckedIndex {
  /// Throws unless `index` is a vector of integers, and it and `groups` are within the limits.
  static void require_vector(std::string_view op, const Tensor& index, int64_t groups);

  UncheckedIndex(const Tensor& index, int64_t groups);

  Tensor given;
  /// Contiguous, read-only int64: `given` if it is such a tensor, else one that the check fills.
  Tensor frozen;
  int64_t size;
};

/// For one or two indices of one length and device. Throws if a value is outside [0, size).
std::vector<IndexFacts> check_indices(std::string_view op, std::span<const UncheckedIndex> indices,
                                      const Groups::ReportBadIndex& report);

}  // namespace gnn::detail
