#pragma once

#include <gnn/sparse/pattern.h>

#include "sparse/src/groups.h"

namespace gnn::detail {

/// The rows or the columns of a pattern.
struct PatternSide {
  Tensor index;
  GroupsPtr groups;
  /// Forms of the pattern in which this side is the rows.
  DerivedCache derived;

  static const PatternSide& rows_of(const SparsePattern& pattern);
  static SparsePattern make_pattern(std::string_view op, const Tensor& row_indices,
                                    const Tensor& col_indices, int64_t rows, int64_t cols,
                                    const Groups::ReportBadIndex& report);
};

inline const GroupsPtr& row_groups(const SparsePattern& pattern) {
  return PatternSide::rows_of(pattern).groups;
}

inline const GroupsPtr& col_groups(const SparsePattern& pattern) { return row_groups(pattern.t()); }

/// Caches a form of the pattern for its lifetime. The form must not hold the pattern itself.
template <class T, class Make>
const T& derived_from(const SparsePattern& pattern, const std::string& key, const Make& make) {
  return *PatternSide::rows_of(pattern).derived.get<T>(key, pattern.device(), make);
}

/// int32: the column of each entry, with the entries sorted by row.
const Tensor& sorted_columns(const SparsePattern& pattern);

inline CsrView csr_of(const SparsePattern& pattern) {
  return row_groups(pattern)->csr(sorted_columns(pattern));
}

/// "a sparse [2, 3] of 4 entries on cpu", for messages.
std::string describe(const SparsePattern& pattern);

}  // namespace gnn::detail
