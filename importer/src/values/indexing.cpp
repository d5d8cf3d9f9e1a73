// Every gather and scatter comes down to one of whole rows by a vector, which can fuse.

#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/values/ops.h"

namespace gnn::importer {
namespace {

using detail::element_count;
using detail::with_rows;

Tensor checked(const Value& index, int64_t size, bool wraps) {
  return Run::current().checked_index(reshape(index, {index.numel()}).in_place(), size, wraps);
}

/// The sums or maxima that a softmax over edges gathers again wait, since they may not be needed.
bool is_scattered_by(const Value& x, const Tensor& index) {
  const Value& sums = is_pending(x, Kind::AddNumber) ? x.node().inputs[0] : x;
  return is_pending(sums, Kind::Scatter) && is_same_index(sums.node().index, index);
}

Value gather_rows(const Value& x, const Tensor& index) {
  const Shape shape = with_rows(x.shape(), index.numel());
  if (!can_fuse(shape, x.dtype())) return gather(x.tensor(), index);
  if (x.is_pending() && !is_scattered_by(x, index)) compute(x);
  return Value(Node{.shape = shape,
                    .dtype = x.dtype(),
                    .kind = Kind::Gather,
                    .inputs = {x},
                    .on_tensors = [=](std::vector<Tensor>& in) { return gather(in[0], index); },
                    .index = index});
}

Value scatter_rows(Value base, const Tensor& index, const Value& source, Scattering how) {
  GNN_CHECK(source.shape() == with_rows(base.shape(), index.numel()), "scatter",
            "{} indices cannot take {} into {}", index.numel(), to_string(source.shape()),
            to_string(base.shape()));
  // With no edges, a gradient is zero, and not missing.
  if (source.numel() == 0)
    return source.is_floating() ? base + reduce(source, Reduction::Sum, {}, false) : base;
  if (const Value bare = unmarked_base(base, index, how.reduction); bare.defined()) {
    base = bare;
    how.includes_base = false;
  }
  // A hub's sum may not fit a half type.
  const bool is_wide = base.is_floating() && how.reduction != Reduction::Replace;
  const DType dtype = is_wide ? accumulator_of(base.dtype()) : base.dtype();
  const bool stays = source.is_floating() && base.is_floating();
  return Value(Node{.shape = base.shape(),
                    .dtype = dtype,
                    .kind = Kind::Scatter,
                    .inputs = {base, stays ? source : cast(source, dtype)},
                    .index = index,
                    .reduction = how.reduction,
                    .includes_base = how.includes_base});
}

/// The vector along `dim` of which `index` is a broadcast, if it is one.
Value broadcast_vector(const Value& index, int dim, const Shape& indexed) {
  Tensor vector = index.in_place();
  for (int d = index.dim() - 1; d >= 0; --d) {
    if (d == dim) continue;
    const int64_t size = index.size(d);
    if (size != indexed[d] || size == 0 || (size > 1 && vector.strides()[d] != 0)) return {};
    vector = vector.select(d, 0);
  }
  return vector;
}

/// For each element of `index`, the row-major position that it names in a tensor of this shape.
Tensor element_positions(const Value& index, int dim, const Shape& shape, bool wraps) {
  const Shape strides = detail::contiguous_strides(shape);
  Tensor positions = checked(index, shape[dim], wraps).reshape(index.shape()) * strides[dim];
  for (int d = 0; d < index.dim(); ++d) {
    if (d == dim) continue;
    GNN_CHECK(index.size(d) <= shape[d], "an index", "of shape {} does not fit {}",
              to_string(index.shape()), to_string(shape));
    Shape along(index.dim(), 1);
    along[d] = index.size(d);
    positions += arange(index.size(d), positions.device()).reshape(along) * strides[d];
  }
  return positions;
}

void require_same_dims(const Value& x, const Value& index) {
  GNN_CHECK(x.dim() == index.dim(), "an index", "of shape {} does not fit {}",
            to_string(index.shape()), to_string(x.shape()));
}

/// NumPy's advanced indexing, as one index into the rows of a rearranged tensor.
class Subscript {
 public:
  Subscript(const Value& x, const Values& indices) : shape_(x.shape()) {
    Values own;
    int dim = 0;
    for (const Value& index : indices) {
      if (!index.defined()) {
        ++dim;
        continue;
      }
      const bool is_mask = index.dtype() == DType::Bool;
      const int dims = is_mask ? index.dim() : 1;
      GNN_CHECK(dim + dims <= x.dim() && dims > 0 &&
                    (!is_mask ||
                     std::equal(index.shape().begin(), index.shape().end(), shape_.begin() + dim)),
                "an index", "of shape {} does not fit {} at dimension {}", to_string(index.shape()),
                to_string(shape_), dim);
      for (const Value& part : is_mask ? unbind(nonzero(index.tensor()), 1) : Values{index}) {
        own.push_back(part);
        order_.push_back(dim++);
      }
    }
    GNN_CHECK(!own.empty(), "an index", "is missing");
    indexed_ = std::ssize(order_);
    place_ = order_.back() - order_.front() + 1 == indexed_ ? order_.front() : 0;
    for (int d = 0; d < x.dim(); ++d) {
      if (std::ranges::count(order_, d) == 0) order_.push_back(d);
    }
    index_ = own[0];
    for (int64_t i = 0; indexed_ > 1 && i < indexed_; ++i) {
      const int64_t size = shape_[order_[i]];
      const Value part = checked(own[i], size, true).reshape(own[i].shape());
      index_ = i == 0 ? part : index_ * Value::of_number(size) + part;
    }
  }

  Value taken_from(const Value& x) const {
    return permute(take(as_rows(x), 0, index_, true), result_order());
  }

  Value put_into(const Value& x, Value values, Reduction reduction) const {
    const Value rows = as_rows(x);
    Shape picked = index_.shape();
    picked.insert(picked.end(), rows.shape().begin() + 1, rows.shape().end());
    while (values.dim() > std::ssize(picked) && values.size(0) == 1) values = squeeze(values, {0});
    values = permute(expand(values, in_order(picked, result_order())), inverse(result_order()));
    const Value result =
        scatter_slices(rows, 0, index_, reshape(values, with_rows(rows.shape(), index_.numel())),
                       {.reduction = reduction, .wraps = true});
    return permute(reshape(result, in_order(shape_, order_)), inverse(order_));
  }

 private:
  using Order = std::vector<int64_t>;

  static Shape in_order(const Shape& shape, const Order& order) {
    Shape result;
    for (const int64_t d : order) result.push_back(shape[d]);
    return result;
  }

  static Order inverse(const Order& order) {
    Order result(order.size());
    for (int64_t i = 0; i < std::ssize(order); ++i) result[order[i]] = i;
    return result;
  }

  Value as_rows(const Value& x) const {
    const Shape moved = in_order(shape_, order_);
    Shape rows(moved.begin() + indexed_ - 1, moved.end());
    rows[0] = element_count(std::span(moved).first(indexed_));
    return reshape(permute(x, order_), rows);
  }

  /// The index's dimensions stand where the indexed ones stood, if those were side by side.
  Order result_order() const {
    Order order = first_integers(index_.dim() + std::ssize(shape_) - indexed_);
    std::rotate(order.begin(), order.begin() + index_.dim(), order.begin() + index_.dim() + place_);
    return order;
  }

  Shape shape_;
  /// The indexed dimensions, and then the others.
  Order order_;
  int64_t indexed_ = 0, place_ = 0;
  Value index_;
};

}  // namespace

Value take(const Value& x, int64_t dim, const Value& index, bool wraps) {
  const int along = x.wrap(dim);
  if (index.is_filled() && index.dim() == 0 && wraps) return select(x, along, index.integer());
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + along), index.shape().begin(), index.shape().end());
  if (index.is_filled() && index.numel() == 1 && wraps)
    return reshape(select(x, along, index.integer()), shape);
  const Tensor positions = checked(index, x.size(along), wraps);
  return reshape(
      along == 0 ? gather_rows(x, positions) : index_select(x.tensor(), along, positions), shape);
}

Value take_elements(const Value& x, int64_t dim, const Value& index, bool wraps) {
  require_same_dims(x, index);
  const int along = x.wrap(dim);
  if (const Value vector = broadcast_vector(index, along, x.shape()); vector.defined())
    return take(x, along, vector, wraps);
  return take(reshape(x, {x.numel()}), 0, element_positions(index, along, x.shape(), wraps), false);
}

Value subscript(const Value& x, const Values& indices) {
  return Subscript(x, indices).taken_from(x);
}

Value scatter_slices(const Value& base, int64_t dim, const Value& index, const Value& source,
                     const Scattering& how) {
  const int along = base.wrap(dim);
  const Tensor positions = checked(index, base.size(along), how.wraps);
  return transpose(
      scatter_rows(transpose(base, 0, along), positions, transpose(source, 0, along), how), 0,
      along);
}

Value scatter_elements(const Value& base, int64_t dim, const Value& index, const Value& source,
                       const Scattering& how) {
  require_same_dims(base, index);
  const int along = base.wrap(dim);
  Value used = source.dim() == 0 ? expand(source, index.shape()) : source;
  require_same_dims(used, index);
  for (int d = 0; d < index.dim(); ++d) used = slice(used, d, 0, index.size(d));
  if (const Value vector = broadcast_vector(index, along, base.shape()); vector.defined())
    return scatter_slices(base, along, vector, used, how);
  const Value positions = element_positions(index, along, base.shape(), how.wraps);
  return reshape(scatter_slices(reshape(base, {base.numel()}), 0, positions,
                                reshape(used, {index.numel()}), {how.reduction, how.includes_base}),
                 base.shape());
}

Value put(const Value& x, const Values& indices, const Value& values, Reduction reduction) {
  if (indices.size() == 1 && indices[0].dtype() == DType::Bool && indices[0].shape() == x.shape() &&
      values.dim() == 0 && reduction == Reduction::Replace)
    return choose(indices[0], cast(values, x.dtype()), x);
  return Subscript(x, indices).put_into(x, values, reduction);
}

}  // namespace gnn::importer
