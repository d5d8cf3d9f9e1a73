#include "gnn/internal/autograd/on_parts.h"

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/part.h"

namespace gnn {

using namespace detail;

Tensor detail::record_on_parts(std::string_view op, const Tensor& result,
                               std::vector<Gradient> gradients) {
  const RowSetPtr rows = rows_of(result);
  for (Gradient& gradient : gradients) {
    const Tensor input = gradient.input;
    const bool spans_rows =
        rows && input.dim() == result.dim() && input.size(0) > 1 && input.size(0) == rows->total();
    const RowSetPtr of_input = is_part(input) ? rows_of(input) : spans_rows ? rows : nullptr;
    if (of_input) gradient.input = rows_in(op, input, *of_input);
    gradient.compute = [rows, of_input, name = std::string(op),
                        compute = std::move(gradient.compute)](const Tensor& grad,
                                                               const Tensor& own_result) {
      Tensor found = rows ? compute(make_part(rows, grad),
                                    own_result.defined() ? make_part(rows, own_result) : own_result)
                          : compute(sum_of_ranks(grad), own_result);
      if (!found.defined()) return found;
      if (of_input) return rows_in(name, found, *of_input);
      // The backward pass sums the local rows of a part into this rank's share.
      return is_part(found) ? local_rows(found) : own_share(found);
    };
  }
  Tensor recorded = record(op, local_rows(result), std::move(gradients));
  if (rows) return make_part(rows, std::move(recorded));
  TensorImpl::of(recorded).node->joins_ranks = true;
  return recorded;
}

Tensor detail::checked_part(std::string_view op, RowSetPtr rows, const Tensor& local) {
  GNN_CHECK(local.defined() && !is_part(local) && local.dim() > 0 && local.size(0) == rows->count(),
            op, "needs a plain tensor with this rank's {} rows, got {}", rows->count(),
            describe(local));
  const std::shared_ptr<Node>& node = TensorImpl::of(local).node;
  GNN_CHECK(!node || !node->is_leaf() || node->holds_part, op,
            "a parameter or another plain leaf is the same on all ranks, and cannot be a part; "
            "detach() it, and call requires_grad_() on the part");
  return make_part(std::move(rows), node ? local : local.detach());
}

Tensor part_like(const Tensor& like, const Tensor& rows) {
  return is_part(like) ? checked_part("part_like", rows_of(like), rows) : rows;
}

}  // namespace gnn
