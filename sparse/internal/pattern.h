#pragma once

#include <gnn/sparse/pattern.h>

#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

/// The rows or the columns of a pattern.
struct PatternSide {
  Tensor index;
  GroupsPtr groups;
  /// Tells this side from all others. Two patterns may share a side's groups, but not a side.
  uint64_t id = 0;
  /// Forms of the pattern in which this side is the rows.
  DerivedCache derived;

  static const PatternSide& rows_of(const SparsePattern& pattern);
  static SparsePattern make_pattern(std::string_view op, const Tensor& row_indices,
                                    const Tensor& col_indices, int64_t rows, int64_t cols,
                                    const Groups::ReportBadIndex& report);
  /// Takes two contiguous, read-only int64 vectors of one length. `facts(0)` vouches for the rows
  /// and `facts(1)` for the columns; neither is called for an index that has been checked before.
  static SparsePattern from_frozen(const Tensor& row_indices, const Tensor& col_indices,
                                   int64_t rows, int64_t cols,
                                   const std::function<IndexFacts(int side)>& facts);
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

/// Caches a pattern made from two, with the first, until that one meets another second.
template <class Make>
SparsePattern derived_from_pair(const SparsePattern& first, const SparsePattern& second,
                                const std::string& key, const Make& make) {
  return *PatternSide::rows_of(first).derived.get<SparsePattern>(key, first.device(), make,
                                                                 PatternSide::rows_of(second).id);
}

/// int32: the column of each entry, with the entries sorted by row.
const Tensor& sorted_columns(const SparsePattern& pattern);

inline CsrView csr_of(const SparsePattern& pattern) {
  return row_groups(pattern)->csr(sorted_columns(pattern));
}

/// "a sparse [2, 3] of 4 entries on cpu", for messages.
std::string describe(const SparsePattern& pattern);

}  // namespace gnn::detail
