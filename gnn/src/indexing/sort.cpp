#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/indexing/sort_kernel.h"

namespace gnn {

using namespace detail;

namespace {

/// The first `kept` of each sorted row, or all.
class SortedRows {
 public:
  SortedRows(std::string_view op, const Tensor& x, int dim, bool descending,
             std::optional<int64_t> kept = {})
      : dim_(wrap_dim(op, dim, std::max(x.dim(), 1))),
        is_number_(x.dim() == 0),
        rows_(is_number_ ? x.unsqueeze(0) : x.transpose(dim_, -1)),
        shape_(rows_.shape()) {
    const int64_t length = shape_.back();
    GNN_CHECK(x.numel() <= kMaxIndex, op, "{} is past the limit of 2^31 - 1 elements", describe(x));
    shape_.back() = kept.value_or(length);
    GNN_CHECK(shape_.back() >= 0 && shape_.back() <= length, op,
              "k is {}, and dimension {} of {} has {} elements", shape_.back(), dim_, describe(x),
              length);
    rows_ = rows_.contiguous();
    order_ = empty({element_count(shape_)}, DType::Int64, x.device());
    if (order_.numel() == 0) return;
    const Tensor keys = contiguous(rows_, accumulator_of(x.dtype()));
    run(x.device(), SortRowsKernel{x.device(),
                                   {address(keys), keys.dtype(), descending},
                                   x.numel() / length,
                                   length,
                                   shape_.back(),
                                   address<int64_t>(order_)});
  }

  Tensor values() const { return shaped(gather_unchecked(flatten(rows_), order_)); }

  Tensor indices() const {
    const int64_t rows = element_count(std::span(shape_).first(shape_.size() - 1));
    const Tensor starts = arange(rows, order_.device()) * rows_.size(-1);
    return shaped(order_.reshape({rows, shape_.back()}) - starts.unsqueeze(1));
  }

 private:
  Tensor shaped(const Tensor& flat) const {
    return is_number_ && flat.numel() == 1 ? flat.reshape({})
                                           : flat.reshape(shape_).transpose(dim_, -1);
  }

  int dim_;
  bool is_number_;
  Tensor rows_;
  Shape shape_;
  Tensor order_;
};

/// Of the rows of a matrix, by their first column, then their second, and so on.
Tensor lexicographic_order(const Tensor& rows) {
  Tensor order;
  for (int64_t c = rows.size(1) - 1; c >= 0; --c) {
    const Tensor column = rows.select(1, c);
    order = order.defined() ? take_rows(order, argsort(take_rows(column, order))) : argsort(column);
  }
  return order.defined() ? order : arange(rows.size(0), rows.device());
}

Unique unique_rows(const Tensor& rows) {
  const Device device = rows.device();
  const int64_t count = rows.size(0);
  const Tensor order = lexicographic_order(rows);
  if (count == 0) return {rows, order, order.clone()};
  const Tensor sorted = take_rows(rows, order);
  const Tensor differs = sorted.slice(0, 1, count) != sorted.slice(0, 0, count - 1);
  const Tensor is_new = cat(
      {ones({1}, DType::Bool, device), rows.size(1) == 1 ? differs.squeeze(1) : any(differs, 1)});
  const Tensor starts = mask_to_index(is_new);
  const Tensor ends = cat({starts.slice(0, 1, starts.numel()),
                           full({1}, static_cast<double>(count), DType::Int64, device)});
  const Tensor numbers = cumsum(is_new, 0), inverse = empty({count}, DType::Int64, device);
  run(device, UnsortKernel{address<int64_t>(order), address<int64_t>(numbers), count,
                           address<int64_t>(inverse)});
  return {take_rows(sorted, starts), inverse, ends - starts};
}

}  // namespace

ValuesAndIndices sort(const Tensor& x, int dim, bool descending) {
  if (is_part(x)) return topk(x, x.size(dim), dim, descending);
  const SortedRows sorted("sort", x, dim, descending);
  return {sorted.values(), sorted.indices()};
}

Tensor argsort(const Tensor& x, int dim, bool descending) {
  if (is_part(x)) return sort(x.detach(), dim, descending).indices;
  return SortedRows("argsort", x.detach(), dim, descending).indices();
}

ValuesAndIndices topk(const Tensor& x, int64_t k, int dim, bool largest) {
  if (const RowSetPtr rows = rows_of(x)) {
    if (wrap_dim("sort", dim, x.dim()) == 0) refuse_part("sort", x);
    const auto [values, indices] = topk(local_rows(x), k, dim, largest);
    return {make_part(rows, values), make_part(rows, indices)};
  }
  const SortedRows sorted("topk", x, dim, largest, k);
  return {sorted.values(), sorted.indices()};
}

Unique unique(const Tensor& x, std::optional<int> dim) {
  if (!dim) {
    const auto [values, inverse, counts] = unique_rows(x.detach().reshape({x.numel(), 1}));
    return {values.squeeze(1), inverse.reshape(x.shape()), counts};
  }
  // The other dimensions keep their order, which decides that of the slices.
  const int along = wrap_dim("unique", *dim, x.dim());
  Tensor slices = x.detach();
  for (int d = along; d > 0; --d) slices = slices.transpose(d, d - 1);
  Unique found = unique_rows(slices.reshape({slices.size(0), row_width(slices.shape())}));
  found.values = found.values.reshape(with_rows(slices.shape(), found.counts.numel()));
  for (int d = 0; d < along; ++d) found.values = found.values.transpose(d, d + 1);
  return found;
}

Tensor searchsorted(const Tensor& sorted, const Tensor& values, bool right) {
  constexpr std::string_view kOp = "searchsorted";
  require_same_device(kOp, sorted, values);
  const bool has_rows =
      sorted.dim() > 1 && sorted.dim() == values.dim() &&
      std::equal(sorted.shape().begin(), sorted.shape().end() - 1, values.shape().begin());
  GNN_CHECK(sorted.dim() == 1 || has_rows, kOp,
            "{} must be a vector, or differ from the values, {}, only in its last size",
            describe(sorted), describe(values));
  GNN_CHECK(sorted.is_floating() == values.is_floating(), kOp,
            "cannot compare {} with {}; cast one with to(dtype)", describe(sorted),
            describe(values));
  Tensor out = empty(values.shape(), DType::Int64, values.device());
  if (out.numel() == 0) return out;
  const DType dtype = accumulator_of(promote_types(sorted.dtype(), values.dtype()));
  const Tensor rows = contiguous(sorted, dtype), wanted = contiguous(values, dtype);
  run(out.device(), SearchKernel{{address(rows), dtype},
                                 {address(wanted), dtype},
                                 sorted.size(-1),
                                 has_rows ? values.size(-1) : values.numel(),
                                 values.numel(),
                                 right,
                                 address<int64_t>(out)});
  return out;
}

}  // namespace gnn
