#include <gnn/autograd/record.h>
#include <gnn/ops/join.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/ops/layout/join_kernel.h"

namespace gnn {

using namespace detail;

namespace {

/// Contiguous parts of the result's type share launches. Any other takes a strided copy of its own.
void copy_parts(const Tensor& joined, const std::vector<Tensor>& parts, int dim) {
  if (joined.numel() == 0) return;
  // On the CPU, shorter runs are faster in the strided copy.
  const int64_t shortest = joined.device().is_cuda() ? 1 : 64;
  const int64_t step = joined.strides()[dim] * static_cast<int64_t>(size_of(joined.dtype()));
  JoinKernel kernel{nullptr, element_count(std::span(joined.shape()).first(dim)),
                    joined.size(dim) * step};
  const auto flush = [&] {
    if (kernel.size == 0) return;
    kernel.out = address<char>(joined);
    run(joined.device(), kernel);
    kernel.size = 0;
  };
  int64_t begin = 0;
  for (const Tensor& part : parts) {
    const int64_t length = part.size(dim);
    if (part.dtype() == joined.dtype() && part.is_contiguous() && length * step >= shortest) {
      kernel.parts[kernel.size++] = {address<char>(part), length * step, begin * step};
      if (kernel.size == JoinKernel::kMaxParts) flush();
    } else {
      map_into(joined.slice(dim, begin, begin + length), functor::Copy(), {part});
    }
    begin += length;
  }
  flush();
}

Tensor cat_on_parts(std::vector<Tensor> tensors, RowSetPtr rows, int dim) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    Tensor& x = tensors[i];
    GNN_CHECK(dim > 0 || is_part(x), "cat", "cannot join the rows of a part and of the whole {}",
              describe(x));
    if (dim == 0 && i > 0) rows = joined_rows(rows, rows_of(x));
    x = dim == 0 ? local_rows(x) : rows_in("cat", x, *rows);
  }
  return make_part(rows, cat(tensors, dim));
}

}  // namespace

Tensor cat(const std::vector<Tensor>& parts, int dim) {
  GNN_CHECK(!parts.empty(), "cat", "needs at least one tensor");
  const Tensor& first = parts.front();
  dim = wrap_dim("cat", dim, first.dim());
  Shape shape = first.shape();
  int64_t length = 0;
  DType dtype = first.dtype();
  for (const Tensor& part : parts) {
    require_same_device("cat", first, part);
    if (part.dim() == first.dim()) shape[dim] = part.size(dim);
    GNN_CHECK(part.shape() == shape, "cat", "{} and {} may differ only in dimension {}",
              describe(first), describe(part), dim);
    GNN_CHECK(part.dtype() == dtype || (part.is_floating() && first.is_floating()), "cat",
              "{} and {} differ in type; cast one with to(dtype)", describe(first), describe(part));
    dtype = promote_types(dtype, part.dtype());
    length += part.size(dim);
  }
  if (const RowSetPtr rows = rows_of_any(parts)) return cat_on_parts(parts, rows, dim);
  shape[dim] = length;
  const Tensor joined = empty(std::move(shape), dtype, first.device());
  copy_parts(joined, parts, dim);
  std::vector<Gradient> gradients;
  int64_t begin = 0;
  for (const Tensor& part : parts) {
    const int64_t end = begin + part.size(dim);
    gradients.emplace_back(part, [=](const Tensor& grad) { return grad.slice(dim, begin, end); });
    begin = end;
  }
  return record("cat", joined, std::move(gradients));
}

Tensor stack(const std::vector<Tensor>& parts, int dim) {
  GNN_CHECK(!parts.empty(), "stack", "needs at least one tensor");
  dim = wrap_dim("stack", dim, parts.front().dim() + 1);
  std::vector<Tensor> layers;
  layers.reserve(parts.size());
  for (const Tensor& part : parts) {
    GNN_CHECK(part.shape() == parts.front().shape(), "stack", "{} and {} differ in shape",
              describe(parts.front()), describe(part));
    layers.push_back(part.unsqueeze(dim));
  }
  return cat(layers, dim);
}

}  // namespace gnn
