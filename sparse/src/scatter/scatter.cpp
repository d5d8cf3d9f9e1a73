#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/sum_rows.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/reduce.h"
#include "sparse/internal/divided_graph.h"
#include "sparse/internal/row_statistics.h"
#include "sparse/internal/scatter.h"
#include "sparse/src/scatter/integer_scatter_kernel.h"

namespace gnn {

using namespace detail;

namespace {

/// A scatter's operands, checked and brought to the one form that kernels take: groups of rows.
class Scattering {
 public:
  Scattering(std::string_view op, const Tensor& src, const GroupIndex& given,
             const GroupOptions& options)
      : dim_(wrap_dim(op, options.dim, src.dim())), moved_(src.transpose(0, dim_)) {
    const Tensor& index = given.index();
    require_index(op, index);
    require_plain(op, src);
    require_plain(op, index);
    require_same_device(op, src, index);
    const bool is_vector = index.dim() == 1;
    const Tensor aligned = is_vector ? index : as_column(index, src.dim());
    GNN_CHECK(index.dim() > 0, op, "the index, {}, has no dimension", describe(index));
    GNN_CHECK(is_vector ? index.size(0) == src.size(dim_)
                        : broadcast_shapes(aligned.shape(), src.shape()) == src.shape(),
              op, "the index, {}, needs one group for each position along dimension {} of {}",
              describe(index), dim_, describe(src));
    const std::optional<int64_t> size = options.dim_size ? options.dim_size : given.size();
    size_ = size ? *size : size_covering(index);
    by_element_ = !is_vector;
    groups_ = is_vector ? Groups::of(op, index, size_)
                        : element_groups(op, aligned.expand(src.shape()).transpose(0, dim_), size_);
  }

  const GroupsPtr& groups() const { return groups_; }
  Tensor rows() const { return by_element_ ? moved_.reshape({moved_.numel()}) : moved_; }
  Expression expression() const { return {EntrySet(groups_), {Side::Entry, rows()}}; }

  /// Give a result for each group, or for each row, the caller's layout.
  Tensor of_groups(const Tensor& result) const {
    return result.reshape(with_rows(moved_.shape(), size_)).transpose(0, dim_);
  }
  Tensor of_rows(const Tensor& result) const {
    return result.reshape(moved_.shape()).transpose(0, dim_);
  }

  Tensor positions_of(const Tensor& argmax) const {
    const Tensor wide = argmax.to(DType::Int64);
    return of_groups(by_element_ ? floor_divide(wide, row_width(moved_.shape())) : wide);
  }

 private:
  int dim_;
  Tensor moved_;
  int64_t size_ = 0;
  bool by_element_ = false;
  GroupsPtr groups_;
};

RowResults reduce_integers(const Tensor& values, const Groups& groups, Reduce reduce) {
  const Tensor wide = contiguous(values, DType::Int64);
  const Tensor out = empty(with_rows(values.shape(), groups.size()), DType::Int64, values.device());
  const Tensor argmax = empty(out.shape(), DType::Int32, values.device());
  run(values.device(), IntegerScatterKernel{reduce, groups.csr(groups.order()),
                                            address<int64_t>(wide), row_width(values.shape()),
                                            address<int64_t>(out), address<int32_t>(argmax)});
  return {is_extremum(reduce) ? out.to(values.dtype()) : out, argmax};
}

RowResults reduce_groups(const Tensor& values, const GroupsPtr& groups, Reduce reduce) {
  if (!values.is_floating()) return reduce_integers(values, *groups, reduce);
  if (reduce == Reduce::Prod) return {row_product(values, groups)};
  if (is_extremum(reduce)) {
    return reduce_rows({EntrySet(groups), {Side::Entry, values}}, reduce, values.dtype());
  }
  if (reduce == Reduce::Sum) return {sum_groups(values, groups)};
  const auto gradient = [groups](const Tensor& grad) {
    const Tensor share = grad / as_column(groups->divisors(), grad.dim());
    return gather_groups(share.to(grad.dtype()), groups);
  };
  return {record("scatter", sum_rows({groups, groups->order()}, values, {.mean = true}),
                 {{values, gradient}})};
}

ScatterExtremum extremum(const Scattering& scattering, Reduce reduce) {
  const auto [values, argmax] = reduce_groups(scattering.rows(), scattering.groups(), reduce);
  return {scattering.of_groups(values), scattering.positions_of(argmax)};
}

Scattering floating(std::string_view op, const Tensor& src, const GroupIndex& index,
                    const GroupOptions& options) {
  require_floating(op, src);
  return {op, src, index, options};
}

Tensor upcast_variance(std::string_view op, const Tensor& src, const GroupIndex& index,
                       const ScatterVarianceOptions& options) {
  const Scattering scattering = floating(op, src, index, {options.dim, options.dim_size});
  return scattering.of_groups(row_variance(scattering.expression(), options.unbiased ? 1 : 0));
}

}  // namespace

Tensor detail::scatter_groups(const Tensor& values, const GroupsPtr& groups, Reduce reduce) {
  if (is_part(groups->index()))
    return scatter_on_parts(values, groups->index(), groups->size(), reduce);
  return reduce_groups(values, groups, reduce).values;
}

Tensor scatter(const Tensor& src, const GroupIndex& index, const ScatterOptions& options) {
  if (const Tensor& groups = index.index(); is_part(src) || is_part(groups)) {
    require_index("scatter", groups);
    if (groups.dim() != 1 || wrap_dim("scatter", options.dim, src.dim()) != 0)
      refuse_part("scatter", is_part(src) ? src : groups);
    const std::optional<int64_t> size = options.dim_size ? options.dim_size : index.size();
    return scatter_on_parts(src, groups, size ? *size : size_covering(groups), options.reduce);
  }
  const Scattering scattering("scatter", src, index, {options.dim, options.dim_size});
  return scattering.of_groups(
      scatter_groups(scattering.rows(), scattering.groups(), options.reduce));
}

ScatterExtremum scatter_max(const Tensor& src, const GroupIndex& index,
                            const GroupOptions& options) {
  return extremum({"scatter_max", src, index, options}, Reduce::Max);
}

ScatterExtremum scatter_min(const Tensor& src, const GroupIndex& index,
                            const GroupOptions& options) {
  return extremum({"scatter_min", src, index, options}, Reduce::Min);
}

Tensor scatter_var(const Tensor& src, const GroupIndex& index,
                   const ScatterVarianceOptions& options) {
  return upcast_variance("scatter_var", src, index, options).to(wide_result_type(src));
}

Tensor scatter_std(const Tensor& src, const GroupIndex& index,
                   const ScatterVarianceOptions& options) {
  return root_of_variance(upcast_variance("scatter_std", src, index, options))
      .to(wide_result_type(src));
}

Tensor scatter_logsumexp(const Tensor& src, const GroupIndex& index, const GroupOptions& options) {
  const Scattering scattering = floating("scatter_logsumexp", src, index, options);
  return scattering.of_groups(row_logsumexp(scattering.expression()).to(wide_result_type(src)));
}

Tensor scatter_softmax(const Tensor& src, const GroupIndex& index, const GroupOptions& options) {
  if (is_part(index.index()) && wrap_dim("scatter_softmax", options.dim, src.dim()) == 0) {
    require_floating("scatter_softmax", src);
    return row_softmax(src, std::make_shared<const Groups>(index.index(), 0, IndexFacts()),
                       wide_result_type(src));
  }
  const Scattering scattering = floating("scatter_softmax", src, index, options);
  return scattering.of_rows(
      row_softmax(scattering.rows(), scattering.groups(), wide_result_type(src)));
}

Tensor scatter_log_softmax(const Tensor& src, const GroupIndex& index,
                           const GroupOptions& options) {
  const Scattering scattering = floating("scatter_log_softmax", src, index, options);
  return scattering.of_rows(row_log_softmax(scattering.expression(), wide_result_type(src)));
}

}  // namespace gnn
