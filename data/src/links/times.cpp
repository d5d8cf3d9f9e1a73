#include "data/internal/times.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "data/internal/fields.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {

Tensor checked_times(std::string_view op, std::string_view name, const Tensor& times, int64_t count,
                     Device device) {
  if (!times.defined()) return {};
  GNN_CHECK(times.shape() == Shape{count} && times.dtype() != DType::Bool, op,
            "{} is {}, and needs a vector of {} times", name, describe(times), count);
  Tensor wide = contiguous(times.to(device), times.is_floating() ? DType::Float64 : DType::Int64);
  GNN_CHECK(!wide.is_floating() || !any(isnan(wide)).item<bool>(), op,
            "{} holds NaN, which is neither past nor future", name);
  return wide;
}

Tensor times_of(std::string_view op, const Data& store, Owner owner, const std::string& name,
                int64_t count, Device device) {
  const Field field = field_named(owner, name);
  return checked_times(op, field.key(), field.of(store), count, device);
}

void require_times_like_reverse(std::string_view op, const HeteroData& data, const EdgeType& type,
                                const std::string& name) {
  if (data[type].num_edges() == 0 || data[type].has(Owner::Edge, name)) return;
  for (const EdgeType& reverse : data.reverses_of(type)) {
    GNN_CHECK(
        !data[reverse].has(Owner::Edge, name), op,
        "'{}' needs the edge attribute '{}', as its reverse '{}' has; to_undirected copies it",
        to_string(type), name, to_string(reverse));
  }
}

Tensor later_of(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() ? a : b;
  const DType dtype = promote_types(a.dtype(), b.dtype());
  return maximum(a.to(dtype), b.to(dtype));
}

}  // namespace gnn::detail
