#pragma once

// Statistics of an expression over each row's entries, from a few of its reductions. Nothing is
// stored for each entry, unless that is the result. With no `dtype`, they give its accumulator.

#include "sparse/internal/expression.h"

namespace gnn::detail {

/// The squares are divided by the row's length less `correction`, and by at least 1.
Tensor row_variance(const Expression& expression, double correction);

/// 0 in an empty row.
Tensor row_logsumexp(const Expression& expression);

/// The values, weighed by the softmax of `sharpness` times themselves.
Tensor row_softmax_average(const Expression& expression, double sharpness);

/// For each entry. Where all of a row's values are -infinity, it gives 0, and its logarithm
/// -infinity.
Tensor row_softmax(const Tensor& scores, const GroupsPtr& groups, DType dtype);
Tensor row_log_softmax(const Expression& expression, DType dtype);

/// The product of each group of the rows of `values`, with exact derivatives at zero factors.
Tensor row_product(const Tensor& values, const GroupsPtr& groups);

}  // namespace gnn::detail
