#include <gnn/ops/factories.h>

#include "gnn/src/ops/map.h"

namespace gnn {

Tensor full(Shape shape, double value, DType dtype, Device device) {
  Tensor result = empty(std::move(shape), dtype, device);
  result.fill_(value);
  return result;
}

Tensor zeros(Shape shape, DType dtype, Device device) {
  return full(std::move(shape), 0, dtype, device);
}

Tensor ones(Shape shape, DType dtype, Device device) {
  return full(std::move(shape), 1, dtype, device);
}

Tensor zeros_like(const Tensor& other) {
  return zeros(other.shape(), other.dtype(), other.device());
}
Tensor ones_like(const Tensor& other) { return ones(other.shape(), other.dtype(), other.device()); }

Tensor arange(int64_t count, Device device) {
  Tensor result = empty({count}, DType::Int64, device);
  detail::count_into(result, 0);
  return result;
}

}  // namespace gnn
