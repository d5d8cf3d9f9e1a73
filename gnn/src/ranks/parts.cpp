#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ranks/parts.h>
#include <gnn/ranks/ranks.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/part_rows.h"

namespace gnn {

using namespace detail;

Tensor detail::sum_of_ranks(const Tensor& x) {
  Tensor total = record("all_reduce", all_reduce(x), {{x, sum_of_ranks}});
  if (total.requires_grad()) TensorImpl::of(total).node->joins_ranks = true;
  return total;
}

Tensor detail::rows_of_ranks(const Tensor& x) { return all_gather(x); }

Tensor detail::own_share(const Tensor& grad) { return grad / world_size(); }

Tensor as_part(const Tensor& rows, const Tensor& ids) {
  return checked_part("as_part", RowSet::of_places("as_part", "the ids", ids), rows);
}

Tensor row_ids(const Tensor& x) {
  GNN_CHECK(x.dim() > 0, "row_ids", "{} has no rows", describe(x));
  return is_part(x) ? rows_of(x)->ids() : freeze(arange(x.size(0)));
}

Tensor gather_whole(const Tensor& x) {
  if (!is_part(x)) return x;
  const Tensor whole = empty(x.shape(), x.dtype(), x.device());
  const Tensor ids = all_gather(row_ids(x)).to(x.device());
  put_rows(whole, ids, all_gather(local_rows(x)), /*adds=*/false);
  return record("gather_whole", whole, {{x, [](const Tensor& grad) { return grad; }}});
}

}  // namespace gnn
