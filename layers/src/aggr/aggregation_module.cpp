#include <gnn/layers/aggregation.h>
#include <gnn/layers/checks.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "layers/src/message/edge_watch.h"

namespace gnn {

// Each row is a node with one edge, to its group.
Tensor AggregationModule::forward(const Tensor& x, const Tensor& index,
                                  std::optional<int64_t> dim_size) const {
  constexpr const char* kOp = "Aggregation";
  require_batch(kOp, x, index);
  require(x.is_floating(), kOp, "needs floating rows, got {}", x);
  require(index.defined() || dim_size.value_or(1) == 1, kOp,
          "with no index there is one group, but dim_size is {}", dim_size.value_or(1));
  const int64_t rows = x.size(0);
  const Tensor groups =
      index.defined() ? index.to(DType::Int64) : zeros({rows}, DType::Int64, x.device());
  const int64_t size = dim_size           ? *dim_size
                       : !index.defined() ? 1
                       : rows > 0         ? amax(groups).item<int64_t>() + 1
                                          : 0;
  const Edges e(EdgeIndex(stack({arange(rows, x.device()), groups}), rows, size));
  const detail::UnwatchedGuard of_groups;
  return aggregate(e, e.source(x)).to(x.dtype());
}

}  // namespace gnn
