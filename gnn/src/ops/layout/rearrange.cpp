#include <gnn/autograd/record.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>

#include <numeric>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

/// As slices of their own, n parts would each have a gradient of the whole tensor's size.
std::vector<Tensor> parts_of(const Tensor& x, const std::vector<int64_t>& sizes, int dim) {
  std::vector<Tensor> parts;
  if (is_part(x)) {
    if (dim == 0) refuse_part("split", x);
    parts = parts_of(local_rows(x), sizes, dim);
    for (Tensor& part : parts) part = make_part(rows_of(x), part);
    return parts;
  }
  parts.reserve(sizes.size());
  const Tensor whole = x.detach();
  for (int64_t begin = 0; const int64_t size : sizes) {
    parts.push_back(whole.slice(dim, begin, begin + size));
    begin += size;
  }
  const auto joined = [sizes, dim, shape = x.shape(), dtype = x.dtype(),
                       device = x.device()](std::vector<Tensor> grads) {
    const Tensor zero =
        std::ranges::all_of(grads, &Tensor::defined) ? Tensor() : zeros({}, dtype, device);
    Shape part = shape;
    for (size_t i = 0; i < grads.size(); ++i) {
      part[dim] = sizes[i];
      if (!grads[i].defined()) grads[i] = zero.expand(part);
    }
    return std::vector{cat(grads, dim)};
  };
  return record_outputs("split", std::move(parts), {{x}, joined});
}

}  // namespace

Tensor permute(const Tensor& x, const std::vector<int>& dims) {
  GNN_CHECK(std::ssize(dims) == x.dim(), "permute", "{} needs {} dimensions, got {}", describe(x),
            x.dim(), dims.size());
  Shape sizes;
  Shape steps;
  std::vector<int> inverse(dims.size(), -1);
  for (int d = 0; d < x.dim(); ++d) {
    const int source = wrap_dim("permute", dims[d], x.dim());
    GNN_CHECK(inverse[source] < 0, "permute", "dimension {} is given twice", source);
    inverse[source] = d;
    sizes.push_back(x.shape()[source]);
    steps.push_back(x.strides()[source]);
  }
  if (is_part(x)) {
    if (inverse[0] != 0) refuse_part("permute", x);
    return by_rows(x, [&](const Tensor& own) { return permute(own, dims); });
  }
  return record("permute", restride(x, std::move(sizes), std::move(steps)),
                {{x, [inverse](const Tensor& grad) { return permute(grad, inverse); }}});
}

Tensor flatten(const Tensor& x, int start_dim, int end_dim) {
  if (x.dim() == 0) return flatten(x.unsqueeze(0), start_dim, end_dim);
  const int first = wrap_dim("flatten", start_dim, x.dim());
  const int last = wrap_dim("flatten", end_dim, x.dim());
  GNN_CHECK(first <= last, "flatten", "dimension {} comes after {} in {}", start_dim, end_dim,
            describe(x));
  Shape shape = x.shape();
  shape[first] = element_count(std::span(shape).subspan(first, last - first + 1));
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  return x.reshape(std::move(shape));
}

std::vector<Tensor> split(const Tensor& x, int64_t size, int dim) {
  const int64_t length = x.size(wrap_dim("split", dim, x.dim()));
  GNN_CHECK(size > 0 || (size == 0 && length == 0), "split", "the size must be positive, got {}",
            size);
  if (length == 0) return {x};
  std::vector<int64_t> sizes(length / size, size);
  if (length % size != 0) sizes.push_back(length % size);
  return split(x, sizes, dim);
}

std::vector<Tensor> split(const Tensor& x, const std::vector<int64_t>& sizes, int dim) {
  const int64_t length = x.size(wrap_dim("split", dim, x.dim()));
  int64_t left = length;
  for (const int64_t size : sizes) left = size >= 0 && size <= left ? left - size : -1;
  GNN_CHECK(left == 0, "split", "the sizes {} do not partition dimension {} of {}",
            to_string(sizes), dim, describe(x));
  return parts_of(x, sizes, wrap_dim("split", dim, x.dim()));
}

std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int dim) {
  const int64_t length = x.size(wrap_dim("chunk", dim, x.dim()));
  GNN_CHECK(chunks > 0, "chunk", "the number of chunks must be positive, got {}", chunks);
  if (length == 0) return split(x, std::vector<int64_t>(chunks, 0), dim);
  return split(x, (length - 1) / chunks + 1, dim);
}

std::vector<Tensor> unbind(const Tensor& x, int dim) {
  std::vector<Tensor> parts =
      split(x, std::vector<int64_t>(x.size(wrap_dim("unbind", dim, x.dim())), 1), dim);
  for (Tensor& part : parts) part = part.squeeze(dim);
  return parts;
}

}  // namespace gnn
