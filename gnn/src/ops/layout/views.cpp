#include <gnn/autograd/record.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"

namespace gnn {
namespace {

using namespace detail;

// The gradient of a slice: `part` in its place among zeros.
Tensor embed_slice(const Tensor& part, const Shape& shape, int dim, int64_t begin, int64_t end,
                   int64_t step) {
  const Tensor whole = zeros(shape, part.dtype(), part.device());
  map_into(whole.slice(dim, begin, end, step), functor::Copy(), {part});
  return record("slice", whole,
                {{part, [=](const Tensor& grad) { return grad.slice(dim, begin, end, step); }}});
}

Tensor record_reshape(const Tensor& x, const Tensor& view) {
  return record("reshape", view,
                {{x, [shape = x.shape()](const Tensor& grad) { return grad.reshape(shape); }}});
}

/// A view of a part's local rows. It is refused unless it `keeps_rows` as the first dimension.
template <class View>
Tensor view_of_part(std::string_view op, const Tensor& x, bool keeps_rows, const View& view) {
  if (!keeps_rows) refuse_part(op, x);
  return by_rows(x, view);
}

}  // namespace

Tensor Tensor::reshape(Shape shape) const {
  const Shape asked = shape;
  const auto free = std::ranges::find(shape, -1);
  if (free != shape.end()) *free = 1;
  GNN_CHECK(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }), "reshape",
            "{} may have one size of -1 and no other negative one", to_string(asked));
  const int64_t known = element_count(shape);
  if (free != shape.end() && known > 0) *free = numel() / known;
  GNN_CHECK(element_count(shape) == numel() && (free == shape.end() || known > 0), "reshape",
            "{} cannot take shape {}", describe(*this), to_string(asked));
  if (shape == this->shape()) return *this;
  if (is_part(*this)) {
    return view_of_part(
        "reshape", *this, !shape.empty() && shape[0] == size(0),
        [&](const Tensor& own) { return own.reshape(with_rows(shape, own.size(0))); });
  }
  return record_reshape(*this,
                        restride(detail::contiguous(*this), shape, contiguous_strides(shape)));
}

Tensor Tensor::transpose(int dim0, int dim1) const {
  dim0 = wrap_dim("transpose", dim0, dim());
  dim1 = wrap_dim("transpose", dim1, dim());
  if (dim0 == dim1) return *this;
  if (is_part(*this)) {
    return view_of_part("transpose", *this, dim0 > 0 && dim1 > 0,
                        [&](const Tensor& own) { return own.transpose(dim0, dim1); });
  }
  Shape sizes = shape();
  Shape steps = strides();
  std::swap(sizes[dim0], sizes[dim1]);
  std::swap(steps[dim0], steps[dim1]);
  return record("transpose", restride(*this, std::move(sizes), std::move(steps)),
                {{*this, [=](const Tensor& grad) { return grad.transpose(dim0, dim1); }}});
}

Tensor Tensor::t() const {
  GNN_CHECK(dim() == 2, "t", "needs a matrix, got {}; use transpose(dim0, dim1)", describe(*this));
  return transpose(0, 1);
}

Tensor Tensor::unsqueeze(int dim) const {
  dim = wrap_dim("unsqueeze", dim, this->dim() + 1);
  if (is_part(*this)) {
    return view_of_part("unsqueeze", *this, dim > 0,
                        [&](const Tensor& own) { return own.unsqueeze(dim); });
  }
  Shape sizes = shape();
  Shape steps = strides();
  sizes.insert(sizes.begin() + dim, 1);
  steps.insert(steps.begin() + dim, 1);
  return record("unsqueeze", restride(*this, std::move(sizes), std::move(steps)),
                {{*this, [=](const Tensor& grad) { return grad.squeeze(dim); }}});
}

Tensor Tensor::squeeze(int dim) const {
  dim = wrap_dim("squeeze", dim, this->dim());
  if (size(dim) != 1) return *this;
  if (is_part(*this)) {
    return view_of_part("squeeze", *this, dim > 0,
                        [&](const Tensor& own) { return own.squeeze(dim); });
  }
  Shape sizes = shape();
  Shape steps = strides();
  sizes.erase(sizes.begin() + dim);
  steps.erase(steps.begin() + dim);
  return record("squeeze", restride(*this, std::move(sizes), std::move(steps)),
                {{*this, [=](const Tensor& grad) { return grad.unsqueeze(dim); }}});
}

Tensor Tensor::expand(const Shape& shape) const {
  GNN_CHECK(broadcast_shapes(this->shape(), shape) == shape, "expand",
            "{} does not broadcast to {}", describe(*this), to_string(shape));
  if (is_part(*this)) {
    return view_of_part(
        "expand", *this, std::ssize(shape) == dim() && shape[0] == size(0),
        [&](const Tensor& own) { return own.expand(with_rows(shape, own.size(0))); });
  }
  Shape steps(shape.size(), 0);
  for (int d = 1; d <= dim(); ++d) {
    if (size(-d) != 1) steps[shape.size() - d] = strides()[dim() - d];
  }
  return record("expand", restride(*this, shape, std::move(steps)),
                {{*this, [](const Tensor& grad) { return grad; }}});
}

Tensor Tensor::slice(int dim, int64_t begin, int64_t end, int64_t step) const {
  dim = wrap_dim("slice", dim, this->dim());
  GNN_CHECK(step > 0, "slice", "the step must be positive, got {}", step);
  const int64_t length = size(dim);
  begin = std::clamp<int64_t>(begin < 0 ? begin + length : begin, 0, length);
  end = std::clamp<int64_t>(end < 0 ? end + length : end, begin, length);
  step = std::min(step, length + 1);
  if (is_part(*this)) {
    if (end - begin == length && step == 1) return *this;
    return view_of_part("slice", *this, dim > 0,
                        [&](const Tensor& own) { return own.slice(dim, begin, end, step); });
  }
  Shape sizes = shape();
  Shape steps = strides();
  sizes[dim] = ceil_div(end - begin, step);
  steps[dim] *= step;
  return record("slice",
                restride(*this, std::move(sizes), std::move(steps), begin * strides()[dim]),
                {{*this, [=, whole = shape()](const Tensor& grad) {
                    return embed_slice(grad, whole, dim, begin, end, step);
                  }}});
}

Tensor Tensor::select(int dim, int64_t index) const {
  const int64_t length = shape()[wrap_dim("select", dim, this->dim())];
  GNN_CHECK(index >= -length && index < length, "select", "index {} is outside dimension {} of {}",
            index, dim, describe(*this));
  if (index < 0) index += length;
  return slice(dim, index, index + 1).squeeze(dim);
}

}  // namespace gnn
