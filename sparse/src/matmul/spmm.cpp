#include "sparse/internal/spmm.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/internal/pattern.h"

namespace gnn::detail {
namespace {

SortedEntries weighted_entries(const SparsePattern& pattern, const Tensor& values, DType dtype) {
  const GroupsPtr& rows = row_groups(pattern);
  if (!values.defined()) return {rows, sorted_columns(pattern)};
  if (storage_of(values).frozen && rows->order().defined()) {
    // Values that belong to a graph are sorted once, so that the kernel reads them in sequence.
    const auto sorted =
        derived_from<Tensor>(values, fmt::format("sorted {} {}", rows->id(), to_string(dtype)),
                             [&] { return take_rows(contiguous(values, dtype), rows->order()); });
    return {rows, sorted_columns(pattern), *sorted};
  }
  return {rows, sorted_columns(pattern), contiguous(values, dtype), rows->order()};
}

// `values`, or ones, with the division of a mean folded in.
Tensor as_summed(const SparsePattern& pattern, const Tensor& values, Reduce reduce, DType dtype) {
  if (reduce == Reduce::Sum) return values;
  const auto& shares =
      derived_from<Tensor>(pattern, fmt::format("shares {}", to_string(dtype)), [&] {
        return freeze(
            take_rows(1 / row_groups(pattern)->divisors().to(dtype), pattern.row_indices()));
      });
  return values.defined() ? values * as_column(shares, values.dim()) : shares;
}

Tensor sparse_product(const SparsePattern& pattern, const Tensor& values, const Tensor& x,
                      Reduce reduce, bool transposed) {
  // The gradient of a transposed `x` is laid out alike, which spares a copy.
  const bool transposes = x.device().is_cuda() && x.dim() == 2 && x.strides()[1] != 1;
  const DType wide = accumulator_of(x.dtype());
  const auto of_x = [=, values = Saved(values)](const Tensor& grad) {
    return sparse_product(pattern.t(), as_summed(pattern, values.get(), reduce, wide), grad,
                          Reduce::Sum, transposes);
  };
  const int head_dims = values.defined() ? values.dim() - 1 : 0;
  const auto of_values = [=, x = Saved(x)](const Tensor& grad) {
    return as_summed(pattern, sddmm(pattern, grad, x.get(), wide, head_dims), reduce, wide);
  };
  // The values go first: their gradient frees `x` before the dense one is allocated.
  return record(
      "spmm",
      sum_rows(weighted_entries(pattern, values, wide), x, {reduce == Reduce::Mean, transposed}),
      {{values, of_values}, {x, of_x}});
}

}  // namespace

Tensor weighted_sum_gradients(const SparsePattern& pattern, const Tensor& weights,
                              const Tensor& positions, const Tensor& x, const Tensor& grad,
                              const Tensor& of_weights) {
  // With narrower heads, the sums across a vector would cost more than the second gather.
  constexpr int64_t kWideHead = 32;
  const SortedEntries entries{col_groups(pattern), sorted_columns(pattern.t()), weights, positions};
  if (x.device().is_cuda() || x.size(-1) < kWideHead || x.numel() == 0) {
    dot_entries_into(of_weights, pattern, grad, x, true);
    return sum_rows(entries, grad);
  }
  return sum_rows_with_dots(entries, grad, x, of_weights);
}

Tensor spmm(const SparsePattern& pattern, const Tensor& values, const Tensor& x, Reduce reduce) {
  return sparse_product(pattern, values, x, reduce, false);
}

}  // namespace gnn::detail
