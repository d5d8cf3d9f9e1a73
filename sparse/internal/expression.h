#pragma once

// A value for each entry of a sparse pattern, given as a chain of steps and never stored. This is
// the commonest kind of expression graph, and has kernels of its own. It can be reduced by row or
// written out, in one kernel; so can its derivative in any one operand, which gives the gradients.

#include <gnn/sparse/reduce.h>

#include "sparse/internal/expression_program.h"
#include "sparse/internal/pattern.h"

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
/// other dimensions are the first few of the expression's, and it is repeated along the rest.
struct ExpressionOperand {
  Side side = Side::Shared;
  Tensor tensor = {};
  double constant = 0;
};

struct Expression {
  struct Step {
    Opcode opcode;
    ExpressionOperand operand;
  };

  /// How many steps a caller may use. Reductions and gradients add the rest.
  static constexpr int kMaxSteps = ExpressionProgram::kMaxSteps - 6;

  /// `shape` is that of one entry's value; by default, of a row of `first`.
  Expression(EntrySet over, const ExpressionOperand& first);
  Expression(EntrySet over, const ExpressionOperand& first, Shape entry_shape)
      : entries(std::move(over)), shape(std::move(entry_shape)), steps{{Opcode::Load, first}} {}

  Expression then(Opcode opcode, const ExpressionOperand& operand = {}) const {
    Expression longer = *this;
    longer.steps.push_back({opcode, operand});
    return longer;
  }

  int64_t width() const { return element_count(shape); }
  /// The type in which it is computed: float64 if any operand is, and else fp32.
  DType accumulator() const;
  /// `shape` with a leading dimension.
  Shape shape_for(int64_t rows) const;

  EntrySet entries;
  Shape shape;
  std::vector<Step> steps;
  /// As in ExpressionProgram.
  int seed = 0, derivative_end = 0;
};

struct RowResults {
  Tensor values;
  /// For a maximum or minimum: int32, the entry that gave each value; in an empty row, their count.
  Tensor argmax = {};
};

// These two have gradients, except for a product. Where those are recorded for a second derivative,
// they are expression graphs.

/// [rows, shape...]
RowResults reduce_rows(const Expression& expression, Reduce reduce, DType dtype);

/// [entries, shape...], summed over the last `summed_dims` dimensions.
Tensor map_entries(const Expression& expression, DType dtype, int summed_dims = 0);

}  // namespace gnn::detail
