#include "gnn/internal/ops/reduce.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/src/ops/reduce/reduce_kernel.h"

namespace gnn {
namespace {

using namespace detail;

Tensor reduce_part(const Join& join, const Tensor& x, const Shape& kept, DType dtype,
                   double divisor, bool adds_squares);

// Reduces the dimensions in which `kept` is 1, a run of neighbouring ones at a time. No gradient.
Tensor reduce(const Join& join, const Tensor& x, const Shape& kept, DType dtype, double divisor,
              bool adds_squares = false) {
  if (is_part(x)) return reduce_part(join, x, kept, dtype, divisor, adds_squares);
  Tensor values = contiguous(x);
  const int64_t results = element_count(kept);
  if (results == 0) return empty(kept, dtype, x.device());
  const DType compute_type = adds_squares ? DType::Float64 : accumulator_of(x.dtype());
  // A bias's gradient, or any other sum over the leading dimensions.
  const auto first_kept = std::ranges::find_if(kept, [](int64_t size) { return size != 1; });
  if (std::holds_alternative<functor::Add>(join) && compute_type == DType::Float32 && results > 1 &&
      results < x.numel() && results <= ColumnScratch::kMaxColumns &&
      (x.device().is_cuda() || results <= kTile) &&
      std::equal(first_kept, kept.end(), x.shape().begin() + (first_kept - kept.begin()))) {
    return restride(column_sums(values, results, dtype, static_cast<float>(divisor)), kept,
                    contiguous_strides(kept));
  }
  int64_t inner = 1;
  int d = x.dim() - 1;
  do {
    int64_t length = 1;
    for (; d >= 0 && kept[d] != 1; --d) inner *= kept[d];
    for (; d >= 0 && kept[d] == 1; --d) length *= x.size(d);
    const int64_t outer = values.numel() / (length * inner);
    while (length > 1 || values.numel() == results) {
      const int64_t chunk = ReduceKernel::chunk_for(x.device().is_cuda(), inner);
      const int64_t chunks = ceil_div(length, chunk);
      const bool is_last = outer * chunks * inner == results;
      Tensor out = is_last ? empty(kept, dtype, x.device())
                           : empty({outer, chunks, inner}, compute_type, x.device());
      run(x.device(), ReduceKernel{join,
                                   {address(values), values.dtype(), address(out), out.dtype(),
                                    outer, length, inner, chunk, is_last ? divisor : 1,
                                    std::holds_alternative<functor::Add>(join)},
                                   std::exchange(adds_squares, false)});
      if (is_last) return out;
      values = out;
      length = chunks;
    }
  } while (true);
}

Tensor reduce_part(const Join& join, const Tensor& x, const Shape& kept, DType dtype,
                   double divisor, bool adds_squares) {
  const Tensor own = local_rows(x);
  const bool keeps_rows = kept[0] != 1;
  const Shape shape = keeps_rows || own.size(0) == 0 ? with_rows(kept, own.size(0)) : kept;
  const Tensor reduced = reduce(join, own, shape, dtype, divisor, adds_squares);
  return keeps_rows ? make_part(rows_of(x), reduced)
                    : reduce(join, rows_of_ranks(reduced), kept, dtype, 1);
}

Tensor divided_sum(std::string_view op, const Tensor& x, const Shape& kept, DType dtype,
                   double divisor) {
  if (is_part(x) && kept[0] == 1)
    return sum_of_ranks(divided_sum(op, local_rows(x), kept, accumulator_of(dtype), divisor))
        .to(dtype);
  if (is_part(x)) {
    return by_rows(x, [&](const Tensor& own) {
      return divided_sum(op, own, with_rows(kept, own.size(0)), dtype, divisor);
    });
  }
  const Tensor total = x.numel() == 0 ? full(kept, divisor == 0 ? NAN : 0, dtype, x.device())
                                      : reduce(functor::Add(), x, kept, dtype, divisor);
  return record(op, total, {{x, [divisor, shape = x.shape(), own = x.dtype()](const Tensor& grad) {
                               return (divisor == 1 ? grad : grad / divisor).to(own).expand(shape);
                             }}});
}

Tensor extremum(std::string_view op, const Join& join, const Tensor& x, const Dims& dims,
                bool keepdim) {
  const Reduced reduced(op, x, dims);
  GNN_CHECK(reduced.count > 0, op, "{} has no element to choose from", describe(x));
  const auto gradient = [kept = reduced.kept, x = Saved(x)](const Tensor& grad,
                                                            const Tensor& result) {
    const Tensor won = x.get() == result;
    return where(won, grad / reduce(functor::Add(), won, kept, DType::Float32, 1), 0);
  };
  return reduced.shaped(record(op, reduce(join, x, reduced.kept, x.dtype(), 1), {{x, gradient}}),
                        keepdim);
}

Tensor position_of_extremum(std::string_view op, const Join& join, const Tensor& x, int dim,
                            bool keepdim) {
  const Tensor best = extremum(op, join, x.detach(), dim, true);
  Shape along(x.dim(), 1);
  along[wrap_dim(op, dim, x.dim())] = x.size(dim);
  const Tensor positions = arange(x.size(dim), x.device()).reshape(along);
  return amin(where((x == best) | (x != x), positions, x.size(dim)), dim, keepdim);  // NOLINT: NaN
}

}  // namespace

Reduced::Reduced(std::string_view op, const Tensor& x, const Dims& dims) : kept(x.shape()) {
  std::vector<bool> reduces(x.dim(), dims.list().empty());
  for (const int dim : dims.list()) {
    const int wrapped = wrap_dim(op, dim, x.dim());
    GNN_CHECK(!reduces[wrapped], op, "dimension {} is given twice", wrapped);
    reduces[wrapped] = true;
  }
  for (int d = 0; d < x.dim(); ++d) {
    if (reduces[d]) {
      count *= std::exchange(kept[d], 1);
    } else {
      dropped.push_back(kept[d]);
    }
  }
}

Tensor detail::sum_of_squares(const Tensor& x, const Reduced& reduced) {
  return reduce(functor::Add(), x, reduced.kept, DType::Float64, 1, /*adds_squares=*/true);
}

Tensor detail::sum_to(const Tensor& x, const Shape& shape, DType dtype) {
  if (x.shape() == shape) return x.to(dtype);
  Shape kept(x.dim() - shape.size(), 1);
  kept.insert(kept.end(), shape.begin(), shape.end());
  return divided_sum("sum", x, kept, dtype, 1).reshape(shape);
}

Tensor sum(const Tensor& x, const Dims& dims, bool keepdim) {
  const Reduced reduced("sum", x, dims);
  const DType dtype = x.is_floating() ? wide_result_type(x) : DType::Int64;
  return reduced.shaped(divided_sum("sum", x, reduced.kept, dtype, 1), keepdim);
}

Tensor mean(const Tensor& x, const Dims& dims, bool keepdim) {
  require_floating("mean", x);
  const Reduced reduced("mean", x, dims);
  return reduced.shaped(
      divided_sum("mean", x, reduced.kept, wide_result_type(x), static_cast<double>(reduced.count)),
      keepdim);
}

Tensor amax(const Tensor& x, const Dims& dims, bool keepdim) {
  return extremum("amax", functor::Maximum(), x, dims, keepdim);
}

Tensor amin(const Tensor& x, const Dims& dims, bool keepdim) {
  return extremum("amin", functor::Minimum(), x, dims, keepdim);
}

Tensor argmax(const Tensor& x, int dim, bool keepdim) {
  return position_of_extremum("argmax", functor::Maximum(), x, dim, keepdim);
}

Tensor argmin(const Tensor& x, int dim, bool keepdim) {
  return position_of_extremum("argmin", functor::Minimum(), x, dim, keepdim);
}

}  // namespace gnn
