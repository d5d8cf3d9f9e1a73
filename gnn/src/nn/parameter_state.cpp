#include "gnn/internal/nn/parameter_state.h"

#include <gnn/ranks/ranks.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

ParameterState& ParameterState::of(const Parameter& parameter) {
  GNN_CHECK(parameter.defined(), "Parameter", "this parameter is undefined");
  return *parameter.state_;
}

std::string ParameterState::title() const {
  return name.empty() ? "this parameter" : fmt::format("the parameter '{}'", name);
}

Shape ParameterState::shape() const {
  if (deferred_shape) return *deferred_shape;
  return sharded_rows ? with_rows(value.shape(), *sharded_rows) : value.shape();
}

bool ParameterState::takes(const Shape& given) const {
  return fits_shape(given, shape()) ||
         (sharded_rows && fits_shape(given, with_rows(shape(), own_rows(*sharded_rows).count)));
}

Tensor ParameterState::exact() const {
  const auto held = masters.lock();
  const bool is_current =
      held && held->values.defined() && held->version == storage_of(value).version;
  return (is_current ? held->values : value).detach();
}

std::shared_ptr<MasterWeights> ParameterState::shared_masters() {
  std::shared_ptr<MasterWeights> held = masters.lock();
  if (!held) masters = held = std::make_shared<MasterWeights>();
  return held;
}

void ParameterState::refresh(MasterWeights& held) const {
  if (!is_half(value.dtype())) return;
  const uint64_t version = storage_of(value).version;
  if (!held.values.defined()) {
    held.values = value.detach().to(DType::Float32);
  } else if (held.version != version) {
    held.values.copy_(value.detach());
  }
  held.version = version;
}

void ParameterState::replace(const Tensor& source, DType dtype) {
  const Tensor placed = source.to(options.stays_on_host ? Device::cpu() : device);
  const Tensor leaf = placed.to(dtype).detach();
  // A new leaf: graphs recorded before would hand the old one gradients of the old type.
  if (const auto& old = TensorImpl::of(value).node) {
    TensorImpl::of(leaf).node = Node::create();
    TensorImpl::of(leaf).node->on_grad_ready = old->on_grad_ready;
  }
  if (const auto held = masters.lock()) {
    held->values = is_half(dtype) ? placed.to(DType::Float32) : Tensor();
    held->version = storage_of(leaf).version;
  }
  value = leaf;
  if (options.grad_storage == StorageKind::RowSparse) {
    store = std::make_shared<RowStore>();
    sharded_rows ? store->init_shard(leaf.detach(), *sharded_rows, device)
                 : store->init(leaf.detach(), device);
  }
}

bool fits_shape(const Shape& shape, const Shape& wanted) {
  return std::ranges::equal(shape, wanted, [](int64_t size, int64_t wanted_size) {
    return size == wanted_size || wanted_size == kDeferred;
  });
}

}  // namespace gnn::detail
