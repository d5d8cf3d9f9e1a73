#include "gnn/internal/indexing/gather.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/indexing/part_rows.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/indexing/gather_kernel.h"

namespace gnn {

using namespace detail;

namespace {

/// The two have one shape, but for `dim`.
Tensor take_elements(const Tensor& x, int dim, const Tensor& index) {
  Tensor out = empty(index.shape(), x.dtype(), x.device());
  if (out.numel() == 0) return out;
  const Tensor elements = contiguous(x), places = contiguous(index, DType::Int64);
  const Tensor is_outside = zeros({}, DType::Int32, x.device());
  run(x.device(), GatherElementsKernel{address(elements), address<int64_t>(places), address(out),
                                       x.dtype(), out.numel(), x.size(dim), index.size(dim),
                                       element_count(std::span(x.shape()).subspan(dim + 1)),
                                       address<int32_t>(is_outside)});
  // This check names the index.
  if (is_outside.item<int32_t>() != 0) Groups::of("gather", flatten(places), x.size(dim));
  return out;
}

}  // namespace

Tensor detail::take_rows(const Tensor& x, const Tensor& index) {
  const Tensor rows = contiguous(x);
  Tensor out = empty(with_rows(x.shape(), index.numel()), x.dtype(), x.device());
  if (out.numel() == 0) return out;
  const auto row_bytes = static_cast<int64_t>(row_width(x.shape()) * size_of(x.dtype()));
  run(x.device(),
      GatherKernel{address<char>(rows), address(index), index.dtype(), address<char>(out),
                   index.numel(), row_bytes},
      rows_read(rows, index.numel()));
  return out;
}

Tensor detail::gather_groups(const Tensor& x, const GroupsPtr& groups) {
  return record("gather", take_rows(x, groups->index()),
                {{x, [groups](const Tensor& grad) { return sum_groups(grad, groups); }}});
}

Tensor detail::sum_groups(const Tensor& values, const GroupsPtr& groups) {
  return record("scatter", sum_rows({groups, groups->order()}, values),
                {{values, [groups](const Tensor& grad) { return gather_groups(grad, groups); }}});
}

Tensor detail::sum_groups_once(const Tensor& values, const GroupsPtr& groups) {
  if (values.device().is_cuda() || values.dim() != 1 || is_half(values.dtype()))
    return sum_groups(values, groups);
  const Tensor totals = zeros({groups->size()}, DType::Float64), terms = contiguous(values);
  auto* of_group = address<double>(totals);
  const auto* group = address<int64_t>(groups->index());
  with_real_type(terms.dtype(), [&]<class T>() {
    const T* term = address<T>(terms);
    for (int64_t i = 0, count = groups->count(); i < count; ++i) of_group[group[i]] += term[i];
  });
  return record("scatter", totals.to(values.dtype()),
                {{values, [groups](const Tensor& grad) { return gather_groups(grad, groups); }}});
}

Tensor detail::gather_unchecked(const Tensor& x, const Tensor& index) {
  return gather_groups(x, std::make_shared<const Groups>(freeze(index), x.size(0), IndexFacts()));
}

GroupsPtr detail::element_groups(std::string_view op, const Tensor& index, int64_t size) {
  const int64_t width = row_width(index.shape());
  const Tensor rows = Groups::of(op, index.reshape({index.numel()}), size)->index();
  const Tensor places =
      rows.reshape({index.size(0), width}) * width + arange(width, index.device());
  return Groups::of(op, freeze(places.reshape({index.numel()})), size * width);
}

Tensor detail::as_column(const Tensor& values, int dims) {
  Shape shape = values.shape();
  shape.resize(std::max(dims, values.dim()), 1);
  return values.reshape(shape);
}

Tensor index_select(const Tensor& x, int dim, const Tensor& index) {
  const int along = wrap_dim("index_select", dim, x.dim());
  GNN_CHECK(x.dim() > 0, "index_select", "{} has no dimension", describe(x));
  require_same_device("index_select", x, index);
  if (along == 0 && (is_part(x) || is_part(index))) return gather_on_parts(x, index);
  require_plain("index_select", index);
  if (is_part(x))
    return by_rows(x, [&](const Tensor& own) { return index_select(own, along, index); });
  const GroupsPtr groups = Groups::of("index_select", index, x.size(along));
  if (along == 0) return gather_groups(x, groups);
  return gather_groups(x.transpose(0, along), groups).transpose(0, along);
}

Tensor gather(const Tensor& x, const Tensor& index) {
  GNN_CHECK(x.dim() > 0, "gather", "{} has no rows", describe(x));
  require_same_device("gather", x, index);
  if (is_part(x) || is_part(index)) return gather_on_parts(x, index);
  return gather_groups(x, Groups::of("gather", index, x.size(0)));
}

Tensor gather(const Tensor& x, int dim, const Tensor& index) {
  require_index("gather", index);
  require_same_device("gather", x, index);
  dim = wrap_dim("gather", dim, x.dim());
  if (const RowSetPtr rows = rows_of(is_part(x) ? x : index)) {
    if (dim == 0) refuse_part("gather", is_part(x) ? x : index);
    const Tensor own = rows_in("gather", x, *rows);
    return make_part(rows, gather(own, dim, rows_in("gather", index, *rows)));
  }
  Tensor covered = x;
  for (int d = 0; d < x.dim(); ++d) {
    GNN_CHECK(index.dim() == x.dim() && (d == dim || index.size(d) <= x.size(d)), "gather",
              "the index, {}, may be larger than {} only in dimension {}", describe(index),
              describe(x), dim);
    if (d != dim && index.size(d) < x.size(d)) covered = covered.slice(d, 0, index.size(d));
  }
  const auto gradient = [dim, saved = Saved(index), length = x.size(dim)](const Tensor& grad) {
    const Tensor rows = saved.get().transpose(0, dim);
    return sum_groups(flatten(grad.transpose(0, dim)), element_groups("gather", rows, length))
        .reshape(with_rows(rows.shape(), length))
        .transpose(0, dim);
  };
  return record("gather", take_elements(covered, dim, index), {{covered, gradient}});
}

Tensor index_to_mask(const Tensor& index, int64_t size) {
  return Groups::of("index_to_mask", index, size)->lengths() > 0;
}

Tensor mask_to_index(const Tensor& mask) {
  require_plain("mask_to_index", mask);
  GNN_CHECK(mask.dtype() == DType::Bool && mask.dim() == 1, "mask_to_index",
            "needs a bool vector, got {}", describe(mask));
  GNN_CHECK(mask.numel() <= kMaxIndex, "mask_to_index",
            "{} elements are past the limit of 2^31 - 1", mask.numel());
  const Tensor flags = contiguous(mask);
  Tensor positions = empty({sum(flags).item<int64_t>()}, DType::Int64, mask.device());
  if (positions.numel() > 0) {
    run(mask.device(), SelectKernel{mask.device(), address<bool>(flags), mask.numel(),
                                    address<int64_t>(positions)});
  }
  return positions;
}

Tensor detail::cached_mask_index(const Tensor& mask) {
  return *derived_from<Tensor>(mask, "index", [&] { return freeze(mask_to_index(mask)); });
}

Tensor Tensor::operator[](const Tensor& rows) const {
  if (rows.dtype() != DType::Bool) return gather(*this, rows);
  GNN_CHECK(dim() > 0 && rows.shape() == Shape{size(0)}, "operator[]",
            "the mask, {}, needs one element for each row of {}", describe(rows), describe(*this));
  require_same_device("operator[]", *this, rows);
  if (is_part(*this) || is_part(rows)) return select_on_parts(*this, rows);
  return gather(*this, cached_mask_index(rows));
}

}  // namespace gnn
