#include <gnn/nn/parameter.h>

#include "gnn/src/autograd/node.h"
#include "gnn/src/core/tensor_impl.h"

namespace gnn {

using namespace detail;

Parameter::Parameter(const Tensor& value) {
  require_floating("Parameter", value);
  value_ = std::make_shared<Tensor>(value.detach().clone().requires_grad_());
}

void Parameter::zero_grad() const {
  if (data().requires_grad()) TensorImpl::of(*value_).node->grad = {};
}

void Parameter::on_grad_ready(std::function<void()> hook) const {
  GNN_CHECK(data().requires_grad(), "on_grad_ready", "this parameter gets no gradient");
  TensorImpl::of(*value_).node->on_grad_ready = std::move(hook);
}

void Parameter::assign(const Tensor& value) const {
  require_floating("assign", value);
  GNN_CHECK(value.shape() == data().shape(), "assign", "{} does not fit the parameter, {}",
            describe(value), describe(data()));
  data().detach().copy_(value.detach());
}

void Parameter::to(Device device) const {
  if (device != data().device()) replace(data().detach().to(device));
}

void Parameter::to(DType dtype) const {
  GNN_CHECK(is_floating(dtype), "to", "a parameter must stay floating, got {}", to_string(dtype));
  if (dtype != data().dtype()) replace(data().detach().to(dtype));
}

void Parameter::replace(const Tensor& value) const {
  // A new leaf: graphs recorded before would hand the old one gradients of the old type.
  if (const auto& old = TensorImpl::of(*value_).node) {
    TensorImpl::of(value).node = Node::create();
    TensorImpl::of(value).node->on_grad_ready = old->on_grad_ready;
  }
  *value_ = value;
}

}  // namespace gnn
