#include <gnn/data/data.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

template <class Change>
Data with_tensors_changed(Data data, const Change& change) {
  if (data.x.defined()) data.x = change(data.x);
  for (Tensor* tensor : {&data.edge_weight, &data.edge_attr, &data.y, &data.train_mask,
                         &data.val_mask, &data.test_mask}) {
    if (tensor->defined()) *tensor = change(*tensor);
  }
  return data;
}

}  // namespace

int64_t Data::num_nodes() const {
  if (x.defined()) return x.size(0);
  return edge_index.defined() ? edge_index.num_nodes() : 0;
}

int64_t Data::num_classes() const {
  GNN_CHECK(y.defined() && !y.is_floating(), "num_classes", "needs integer labels in y, got {}",
            detail::describe(y));
  return y.numel() == 0 ? 0 : amax(y).item<int64_t>() + 1;
}

Data Data::to(Device device) const {
  Data moved = with_tensors_changed(*this, [&](const auto& field) { return field.to(device); });
  if (edge_index.defined()) moved.edge_index = edge_index.to(device);
  return moved;
}

Data Data::to(DType dtype) const {
  GNN_CHECK(is_floating(dtype), "Data::to", "needs a floating type, got {}", to_string(dtype));
  Data cast = with_tensors_changed(*this, [&](const auto& field) {
    return is_floating(field.dtype()) ? field.to(dtype) : field;
  });
  if (is_half(dtype)) cast.y = y;
  return cast;
}

}  // namespace gnn
