#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "sparse/src/gather.h"
#include "sparse/src/spmm.h"

namespace gnn {

using namespace detail;

namespace {

int64_t size_covering(const Tensor& index) {
  if (index.numel() == 0) return 0;
  return *derived_from<int64_t>(index, "size", [&] {
    return std::clamp<int64_t>(amax(index).item<int64_t>(), -1, kLargestIndex) + 1;
  });
}

}  // namespace

Tensor detail::scatter_groups(const Tensor& values, const GroupsPtr& groups, Reduce reduce) {
  const auto gradient = [groups, reduce](const Tensor& grad) {
    if (reduce == Reduce::Sum) return gather_groups(grad, groups);
    const Tensor share = grad / as_column(groups->divisors(), grad.dim());
    return gather_groups(share.to(grad.dtype()), groups);
  };
  return record("scatter", sum_rows(groups->csr(groups->order()), {}, values, reduce),
                {{values, gradient}});
}

Tensor scatter(const Tensor& src, const Tensor& index, const ScatterOptions& options) {
  require_floating("scatter", src);
  require_index("scatter", index);
  require_same_device("scatter", src, index);
  const int dim = wrap_dim("scatter", options.dim, src.dim());
  GNN_CHECK(index.shape() == Shape{src.size(dim)}, "scatter",
            "the index, {}, needs one element for each along dimension {} of {}", describe(index),
            dim, describe(src));
  const auto groups =
      Groups::of("scatter", index, options.dim_size ? *options.dim_size : size_covering(index));
  if (dim == 0) return scatter_groups(src, groups, options.reduce);
  return scatter_groups(src.transpose(0, dim), groups, options.reduce).transpose(0, dim);
}

}  // namespace gnn
