#include "sparse/src/spmm.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/ops/copy.h"
#include "sparse/src/gather.h"
#include "sparse/src/pattern.h"

namespace gnn::detail {
namespace {

Tensor weighted_sum(const SparsePattern& pattern, const Tensor& values, const Tensor& x,
                    Reduce reduce) {
  if (!values.defined()) return sum_rows(csr_of(pattern), {}, x, reduce);
  const Groups& rows = *row_groups(pattern);
  const int64_t heads = row_width(values.shape());
  if (storage_of(values).frozen && rows.order().defined()) {
    // Values that belong to a graph are sorted once, so that the kernel reads them in sequence.
    const auto sorted = derived_from<Tensor>(values, fmt::format("sorted {}", rows.id()), [&] {
      return take_rows(packed(values, DType::Float32), rows.order());
    });
    return sum_rows(csr_of(pattern), {address<float>(*sorted), nullptr, heads}, x, reduce);
  }
  const Tensor wide = packed(values, DType::Float32);
  return sum_rows(csr_of(pattern), {address<float>(wide), address<int32_t>(rows.order()), heads}, x,
                  reduce);
}

// `values`, or ones, with the division of a mean folded in.
Tensor as_summed(const SparsePattern& pattern, const Tensor& values, Reduce reduce) {
  if (reduce == Reduce::Sum) return values;
  const auto& shares = derived_from<Tensor>(pattern, "shares", [&] {
    return freeze(take_rows(1 / row_groups(pattern)->divisors(), pattern.row_indices()));
  });
  return values.defined() ? values * as_column(shares, values.dim()) : shares;
}

}  // namespace

Tensor sum_rows(const CsrView& csr, const EntryWeights& weights, const Tensor& x, Reduce reduce) {
  const Tensor rows = packed(x);
  const int64_t width = row_width(x.shape());
  Tensor out = empty(with_rows(x.shape(), csr.rows), x.dtype(), x.device());
  if (out.numel() == 0) return out;
  const Tensor partial_sums = empty({csr.chunks, width}, DType::Float32, x.device());
  run(x.device(),
      SpmmKernel{.csr = csr,
                 .weights = weights,
                 .mean = reduce == Reduce::Mean,
                 .x = address(rows),
                 .x_rows = x.size(0),
                 .out = address(out),
                 .dtype = x.dtype(),
                 .width = width,
                 .partial_sums = address<float>(partial_sums)},
      rows_read(rows, csr.entries));
  return out;
}

Tensor spmm(const SparsePattern& pattern, const Tensor& values, const Tensor& x, Reduce reduce) {
  const auto of_x = [=, values = Saved(values)](const Tensor& grad) {
    return spmm(pattern.t(), as_summed(pattern, values.get(), reduce), grad, Reduce::Sum);
  };
  const int head_dims = values.defined() ? values.dim() - 1 : 0;
  const auto of_values = [=, x = Saved(x)](const Tensor& grad) {
    return as_summed(pattern, sddmm(pattern, grad, x.get(), DType::Float32, head_dims), reduce);
  };
  // The values go first: their gradient frees `x` before the dense one is allocated.
  return record("spmm", weighted_sum(pattern, values, x, reduce), {{values, of_values}, {x, of_x}});
}

}  // namespace gnn::detail
