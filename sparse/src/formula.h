#pragma once

// A value for each entry of a sparse pattern, given as a chain of steps and never stored. It can be
// reduced by row or written out, in one kernel; so can its derivative in any one term, which gives
// the gradients.

#include <gnn/sparse/reduce.h>

#include "sparse/src/formula_program.h"
#include "sparse/src/pattern.h"

namespace gnn::detail {

/// The entries of a pattern, or the positions of an index, which have rows but no columns.
class EntrySet {
 public:
  explicit EntrySet(const SparsePattern& pattern) : rows_(row_groups(pattern)), pattern_(pattern) {}
  explicit EntrySet(GroupsPtr rows) : rows_(std::move(rows)) {}

  const GroupsPtr& rows() const { return rows_; }
  /// Undefined for an index.
  const SparsePattern& pattern() const { return pattern_; }
  int64_t count() const { return rows_->count(); }
  Device device() const { return rows_->index().device(); }

 private:
  GroupsPtr rows_;
  SparsePattern pattern_;
};

/// A constant, or a tensor with a row for each row, column or entry, or one that all share. Its
/// other dimensions are the first few of the formula's, and it is repeated along the rest.
struct Term {
  Side side = Side::Shared;
  Tensor tensor = {};
  float constant = 0;
};

struct Formula {
  struct Step {
    Rule rule;
    Term term;
  };

  /// How many steps a caller may use. Reductions and gradients add the rest.
  static constexpr int kMostSteps = FormulaProgram::kMostSteps - 6;

  /// `shape` is that of one entry's value; by default, of a row of `first`.
  Formula(EntrySet over, const Term& first);
  Formula(EntrySet over, const Term& first, Shape entry_shape)
      : entries(std::move(over)), shape(std::move(entry_shape)), steps{{Rule::Load, first}} {}

  Formula then(Rule rule, const Term& term = {}) const {
    Formula longer = *this;
    longer.steps.push_back({rule, term});
    return longer;
  }

  int64_t width() const { return element_count(shape); }
  /// `shape` with a leading dimension.
  Shape shape_for(int64_t rows) const;

  EntrySet entries;
  Shape shape;
  std::vector<Step> steps;
  /// As in FormulaProgram.
  int seed = 0, slope_end = 0;
};

struct RowResults {
  Tensor values;
  /// For a maximum or minimum: int32, the entry that gave each value; in an empty row, their count.
  Tensor winners = {};
};

// These two have gradients, except for a product. Where those are recorded for a second derivative,
// they are the unfused form's, which stores a value for each entry and feature.

/// [rows, shape...]
RowResults reduce_rows(const Formula& formula, Reduce reduce, DType dtype);

/// [entries, shape...], summed over the last `summed_dims` dimensions.
Tensor map_entries(const Formula& formula, DType dtype, int summed_dims = 0);

}  // namespace gnn::detail
