#include <gnn/autograd/record.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/shift.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/indexing/sort_kernel.h"

namespace gnn {

using namespace detail;

namespace {

Tensor running_sums(const Tensor& x, int dim) {
  const Device device = x.device();
  if (device.is_cuda() && dim != x.dim() - 1)
    return running_sums(x.transpose(dim, -1), x.dim() - 1).transpose(dim, -1);
  const DType dtype =
      device.is_cuda() && x.is_floating() ? DType::Float64 : accumulator_of(x.dtype());
  const Tensor terms = contiguous(x, dtype);
  Tensor sums = empty(x.shape(), dtype, device);
  if (x.numel() == 0) return sums;
  const std::span sizes(x.shape());
  run(device,
      CumsumKernel{device, address(terms), address(sums), dtype, element_count(sizes.first(dim)),
                   sizes[dim], element_count(sizes.subspan(dim + 1))});
  return sums;
}

/// A GPU gets its counts from the sorted index, for which the CPU has no need.
Tensor count_on_cpu(const Groups& groups) {
  const Tensor counts = zeros({groups.size()}, DType::Int64);
  auto* of_group = address<int64_t>(counts);
  for (const int64_t group : std::span(address<int64_t>(groups.index()), groups.count()))
    ++of_group[group];
  return counts;
}

}  // namespace

Tensor cumsum(const Tensor& x, int dim) {
  if (x.dim() == 0) return cumsum(x.unsqueeze(0), dim).squeeze(0);
  dim = wrap_dim("cumsum", dim, x.dim());
  GNN_CHECK(x.numel() <= kMaxIndex, "cumsum", "{} is past the limit of 2^31 - 1 elements",
            describe(x));
  const Tensor sums = running_sums(x, dim).to(x.is_floating() ? wide_result_type(x) : DType::Int64);
  return record(
      "cumsum", sums,
      {{x, [dim](const Tensor& grad) { return flip(cumsum(flip(grad, dim), dim), dim); }}});
}

Tensor bincount(const Tensor& index, const Tensor& weights, int64_t minlength) {
  require_index("bincount", index);
  GNN_CHECK(minlength >= 0, "bincount", "minlength must not be negative, got {}", minlength);
  const GroupsPtr groups = Groups::of("bincount", index, std::max(size_covering(index), minlength));
  if (!weights.defined())
    return index.device().is_cuda() ? groups->lengths().to(DType::Int64) : count_on_cpu(*groups);
  require_same_device("bincount", index, weights);
  GNN_CHECK(weights.is_floating() && weights.shape() == index.shape(), "bincount",
            "needs a floating weight for each element of {}, got {}", describe(index),
            describe(weights));
  return sum_groups_once(weights.to(wide_result_type(weights)), groups);
}

Tensor nonzero(const Tensor& x) {
  Tensor places = mask_to_index(flatten(x.dtype() == DType::Bool ? x : x.detach() != 0));
  if (x.dim() == 0) return empty({places.numel(), 0}, DType::Int64, x.device());
  std::vector<Tensor> columns(x.dim());
  for (int d = x.dim() - 1; d > 0; --d) {
    const Tensor outer = floor_divide(places, x.size(d));
    columns[d] = places - outer * x.size(d);
    places = outer;
  }
  columns[0] = places;
  // PyTorch lays it out by columns too.
  return x.dim() == 1 ? places.unsqueeze(1) : stack(columns).t();
}

Tensor repeat_interleave(const Tensor& repeats) {
  constexpr std::string_view kOp = "repeat_interleave";
  const Device device = repeats.device();
  GNN_CHECK(is_integer(repeats.dtype()) && repeats.dim() == 1, kOp,
            "the repeats must be a vector of integers, got {}", describe(repeats));
  if (repeats.numel() == 0) return empty({0}, DType::Int64, device);
  const Tensor offsets = cat({zeros({1}, DType::Int64, device), cumsum(repeats, 0)});
  const auto facts =
      stack({amin(repeats).to(DType::Int64), amax(repeats).to(DType::Int64), offsets[-1]})
          .to_vector<int64_t>();
  GNN_CHECK(facts[0] >= 0, kOp, "a count of repeats is negative: {}", facts[0]);
  GNN_CHECK(facts[1] <= kMaxIndex && facts[2] <= kMaxIndex, kOp,
            "the repeats add up past the limit of 2^31 - 1");
  Tensor out = empty({facts[2]}, DType::Int64, device);
  run(device, RangeOfEachKernel{address<int64_t>(offsets), repeats.numel(), out.numel(),
                                address<int64_t>(out)});
  return out;
}

Tensor repeat_interleave(const Tensor& x, int64_t repeats, std::optional<int> dim) {
  if (!dim) return repeat_interleave(flatten(x), repeats, 0);
  GNN_CHECK(repeats >= 0, "repeat_interleave", "the count of repeats is negative: {}", repeats);
  const int along = wrap_dim("repeat_interleave", *dim, x.dim());
  Shape repeated = x.shape();
  repeated.insert(repeated.begin() + along + 1, repeats);
  return flatten(x.unsqueeze(along + 1).expand(repeated).clone(), along, along + 1);
}

Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<int> dim) {
  constexpr std::string_view kOp = "repeat_interleave";
  if (!dim) return repeat_interleave(flatten(x), repeats, 0);
  const int along = wrap_dim(kOp, *dim, x.dim());
  require_same_device(kOp, x, repeats);
  GNN_CHECK(repeats.dim() <= 1 && (repeats.numel() == 1 || repeats.numel() == x.size(along)), kOp,
            "needs one count, or one for each position along dimension {} of {}, got {}", along,
            describe(x), describe(repeats));
  return gather_unchecked(x.transpose(0, along), repeat_interleave(repeats.expand({x.size(along)})))
      .transpose(0, along);
}

Tensor one_hot(const Tensor& index, int64_t num_classes) {
  require_index("one_hot", index);
  GNN_CHECK(num_classes >= -1, "one_hot", "num_classes must be a count or -1, got {}", num_classes);
  const int64_t classes = num_classes < 0 ? size_covering(index) : num_classes;
  const Tensor checked = Groups::of("one_hot", flatten(index), classes)->index();
  Shape shape = index.shape();
  shape.push_back(classes);
  // Many rows are faster copied from the identity matrix.
  const bool copies = classes < index.numel();
  const Tensor all = arange(classes, index.device()), compared = copies ? all : checked;
  const Tensor rows = empty({compared.numel(), classes}, DType::Int64, index.device());
  map_into(rows, functor::Equal(), {compared.unsqueeze(1), all});
  return (copies ? take_rows(rows, checked) : rows).reshape(shape);
}

}  // namespace gnn
