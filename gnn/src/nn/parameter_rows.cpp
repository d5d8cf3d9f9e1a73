// The members of Parameter that read rows.

#include <gnn/ops/factories.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/backend/stream.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/nn/parameter_state.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kOp = "row_sparse_data";

Tensor checked_host_ids(const ParameterState& state, const Tensor& row_ids) {
  require_eager("reading a table with a row-sparse gradient");
  require_index(kOp, row_ids);
  GNN_CHECK(row_ids.dim() == 1, kOp, "the ids must be a vector, got {}", describe(row_ids));
  GNN_CHECK(!state.deferred_shape, kOp, "{} has no value yet", state.title());
  const int64_t rows = state.sharded_rows.value_or(state.value.size(0));
  GNN_CHECK(rows <= kMaxIndex, kOp, "{} has {} rows, and the limit is 2^31 - 1", state.title(),
            rows);
  Tensor ids = frozen_index(row_ids.to(Device::cpu()));
  const std::span<const int64_t> all(address<int64_t>(ids), ids.numel());
  const auto bad = std::ranges::find_if(all, [&](int64_t id) { return id < 0 || id >= rows; });
  GNN_CHECK(bad == all.end(), kOp, "id {} at position {} is outside [0, {}), the rows of {}", *bad,
            bad - all.begin(), rows, state.title());
  return ids;
}

}  // namespace

Tensor Parameter::operator[](const Tensor& rows) const {
  if (options().grad_storage == StorageKind::Dense) return data()[rows];
  if (rows.dtype() != DType::Bool) return row_sparse_data(rows);
  GNN_CHECK(rows.shape() == Shape{shape()[0]}, "operator[]",
            "the mask, {}, needs one element for each of the {} rows of {}", describe(rows),
            shape()[0], state_->title());
  return row_sparse_data(cached_mask_index(rows));
}

Tensor Parameter::row_sparse_data(const Tensor& row_ids) const {
  const ParameterState& state = ParameterState::of(*this);
  if (!state.store) return gather(data(), row_ids.to(device()));
  if (is_part(row_ids))
    return by_rows(row_ids, [&](const Tensor& own) { return row_sparse_data(own); });
  const Tensor ids = checked_host_ids(state, row_ids);
  const Device home = state.value.device();
  const auto dense_gradient = [ids, home, rows = state.value.size(0),
                               is_sharded = state.sharded_rows.has_value()](const Tensor& grad) {
    GNN_CHECK(!is_sharded, kOp, "a sharded table gets its gradient from backward() alone");
    return sum_groups(grad.to(home), Groups::of(kOp, ids.to(home), rows));
  };
  Tensor rows = record(kOp, state.store->pull(ids), {{state.value, dense_gradient}});
  if (rows.requires_grad()) {
    TensorImpl::of(rows).node->push_rows = [ids, store = state.store](const Tensor& grad) {
      store->push(ids, grad);
    };
  }
  return rows;
}

RowSparseGrad Parameter::row_sparse_grad() const {
  const ParameterState& state = ParameterState::of(*this);
  GNN_CHECK(state.store, "row_sparse_grad", "the gradient of {} is dense; read it with grad()",
            state.title());
  if (!requires_grad()) return {};
  // An op that took the whole of data() has touched every row.
  if (const Tensor whole = std::exchange(TensorImpl::of(state.value).node->grad, {});
      whole.defined()) {
    require_eager("a row-sparse gradient");
    state.store->push(arange(whole.size(0)), whole);
  }
  return state.store->gradient();
}

}  // namespace gnn
