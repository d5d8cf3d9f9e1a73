#include <gnn/core/guards.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/put.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kIndexPut = "index_put";

void require_like_kind(std::string_view op, const Tensor& x, const Tensor& values) {
  require_same_device(op, x, values);
  GNN_CHECK(x.is_floating() == values.is_floating(), op,
            "cannot put {} into {}; cast one with to(dtype)", describe(values), describe(x));
}

Tensor sorted_by_group(const Tensor& rows, const Groups& groups) {
  return groups.order().defined() ? take_rows(rows, groups.order()) : rows;
}

/// `x` plus the sum of each group of `rows`. Integers add up exactly.
Tensor plus_groups(const Tensor& x, const Tensor& rows, const GroupsPtr& groups) {
  if (x.is_floating()) {
    const EpilogueGuard epilogues;
    return add_into(sum_groups_once(upcast(rows), groups), x).to(x.dtype());
  }
  const Tensor zero = zeros(with_rows(x.shape(), 1), DType::Int64, x.device());
  const Tensor before =
      take_rows(cat({zero, cumsum(sorted_by_group(rows, *groups), 0)}), groups->offsets());
  return (x + before.slice(0, 1, before.size(0)) - before.slice(0, 0, -1)).to(x.dtype());
}

/// int64: the last position of each group, or -1.
Tensor last_positions(const Groups& groups) {
  if (groups.index().device().is_cuda()) {
    const Tensor ends = maximum(groups.offsets().slice(0, 1, groups.size() + 1) - 1, 0);
    const Tensor last = groups.order().defined() ? take_rows(groups.order(), ends) : ends;
    return where(groups.lengths() > 0, last, -1).to(DType::Int64);
  }
  Tensor last = full({groups.size()}, -1, DType::Int64);
  auto* of_group = address<int64_t>(last);
  const auto* group = address<int64_t>(groups.index());
  for (int64_t i = 0, count = groups.count(); i < count; ++i) of_group[group[i]] = i;
  return last;
}

/// `x` with each row replaced by the last of its group, if that has any.
Tensor with_last_of_groups(const Tensor& x, const Tensor& rows, const Groups& groups) {
  if (groups.count() == 0) return x.clone();
  const Tensor last = last_positions(groups);
  return where(as_column(last >= 0, x.dim()),
               gather_unchecked(rows.to(x.dtype()), maximum(last, 0)), x);
}

bool fits(const Tensor& mask, const Tensor& x, int first) {
  return mask.dim() > 0 && first + mask.dim() <= x.dim() &&
         std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin() + first);
}

/// One integer index for each leading dimension of `x` that the given ones cover.
std::vector<Tensor> without_masks(const Tensor& x, const std::vector<Tensor>& indices) {
  std::vector<Tensor> positions;
  for (const Tensor& index : indices) {
    require_same_device(kIndexPut, x, index);
    const bool is_mask = index.dtype() == DType::Bool;
    if (!is_mask) require_index(kIndexPut, index);
    const int first = static_cast<int>(positions.size());
    GNN_CHECK(is_mask ? fits(index, x, first) : first < x.dim(), kIndexPut,
              "the index {} does not fit {} at dimension {}", describe(index), describe(x), first);
    const std::vector<Tensor> own = is_mask ? unbind(nonzero(index), 1) : std::vector{index};
    positions.insert(positions.end(), own.begin(), own.end());
  }
  return positions;
}

/// Their positions among the leading dimensions of `x`, taken as one.
Tensor flat_positions(const Tensor& x, const std::vector<Tensor>& indices) {
  Tensor flat;
  for (int d = 0; d < std::ssize(indices); ++d) {
    Tensor index = indices[d].to(DType::Int64);
    const int64_t size = x.size(d);
    if (index.numel() > 0) {
      const auto range = stack({amin(index), amax(index)}).to_vector<int64_t>();
      GNN_CHECK(range[0] >= -size && range[1] < size, kIndexPut,
                "index {} is outside dimension {} of {}", range[0] < -size ? range[0] : range[1], d,
                describe(x));
      if (range[0] < 0) index = where(index < 0, index + size, index);
    }
    GNN_CHECK(!flat.defined() || broadcast_shapes(flat.shape(), index.shape()), kIndexPut,
              "the indices {} and {} do not broadcast", describe(flat), describe(index));
    flat = flat.defined() ? flat * size + index : index;
  }
  return flat;
}

}  // namespace

Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& values,
                 bool accumulate) {
  GNN_CHECK(!indices.empty(), kIndexPut, "needs at least one index");
  require_like_kind(kIndexPut, x, values);
  if (const Tensor& mask = indices[0]; indices.size() == 1 && mask.dtype() == DType::Bool &&
                                       fits(mask, x, 0) && values.dim() == 0 && !accumulate) {
    return masked_fill(x, as_column(mask, x.dim()), values);
  }
  const std::vector<Tensor> positions = without_masks(x, indices);
  const Tensor flat = flat_positions(x, positions);
  const Tensor slots = flatten(x, 0, static_cast<int>(positions.size()) - 1);
  Shape wanted = flat.shape();
  wanted.insert(wanted.end(), slots.shape().begin() + 1, slots.shape().end());
  GNN_CHECK(broadcast_shapes(values.shape(), wanted) == wanted, kIndexPut,
            "the values, {}, do not broadcast to the {} that the indices pick", describe(values),
            to_string(wanted));
  const Tensor rows = values.expand(wanted).reshape(with_rows(slots.shape(), flat.numel()));
  const GroupsPtr groups = Groups::of(kIndexPut, flatten(flat), slots.size(0));
  return (accumulate ? plus_groups(slots, rows, groups) : with_last_of_groups(slots, rows, *groups))
      .reshape(x.shape());
}

Tensor index_add(const Tensor& x, int dim, const Tensor& index, const Tensor& source,
                 const Operand& alpha) {
  constexpr std::string_view kOp = "index_add";
  dim = wrap_dim(kOp, dim, x.dim());
  require_like_kind(kOp, x, source);
  require_same_device(kOp, x, index);
  const GroupsPtr groups = Groups::of(kOp, index, x.size(dim));
  Shape wanted = x.shape();
  wanted[dim] = index.numel();
  GNN_CHECK(source.shape() == wanted, kOp,
            "with {} and the index {}, the source must be {}, got {}", describe(x), describe(index),
            to_string(wanted), describe(source));
  const bool is_scaled = !alpha.is_number() || alpha.real() != 1;
  const Tensor rows = is_scaled ? (source.is_floating() ? upcast(source) : source) * alpha : source;
  return plus_groups(x.transpose(0, dim), rows.transpose(0, dim), groups).transpose(0, dim);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  GNN_CHECK(mask.dtype() == DType::Bool && broadcast_shapes(mask.shape(), x.shape()) == x.shape(),
            "masked_fill", "needs a bool mask that broadcasts to {}, got {}", describe(x),
            describe(mask));
  GNN_CHECK(value.is_number() || broadcast_shapes(value.tensor().shape(), x.shape()) == x.shape(),
            "masked_fill", "the value, {}, does not broadcast to {}", describe(value.tensor()),
            describe(x));
  return where(mask, value, x).to(x.dtype());
}

}  // namespace gnn
