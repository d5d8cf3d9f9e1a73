#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/ops/map.h"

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

Tensor full_like(const Tensor& other, double value) {
  Tensor result = detail::empty_like(other, other.dtype());
  result.fill_(value);
  return result;
}

Tensor zeros_like(const Tensor& other) { return full_like(other, 0); }
Tensor ones_like(const Tensor& other) { return full_like(other, 1); }

Tensor arange(int64_t count, Device device) {
  Tensor result = empty({count}, DType::Int64, device);
  detail::count_into(result, 0);
  return result;
}

Tensor arange(const Operand& start, const Operand& end, const Operand& step, Device device) {
  GNN_CHECK(start.is_number() && end.is_number() && step.is_number(), "arange",
            "needs plain numbers; read a tensor's with item()");
  const double steps = (end.real() - start.real()) / step.real();
  GNN_CHECK(steps >= 0 && steps < 0x1p53, "arange", "steps of {} do not lead from {} to {}",
            step.real(), start.real(), end.real());
  if (start.is_integer() && end.is_integer() && step.is_integer()) {
    // In 128 bits, since a double miscounts beyond 2^53 and the span may pass int64.
    const auto span = static_cast<__int128_t>(end.integer()) - start.integer();
    const auto count = static_cast<int64_t>(span / step.integer() + (span % step.integer() != 0));
    return arange(count, device) * step + start;
  }
  std::vector<float> values(static_cast<size_t>(std::ceil(steps)));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(start.real() + static_cast<double>(i) * step.real());
  }
  return tensor(values).to(device);
}

Tensor eye(int64_t size, DType dtype, Device device) {
  Tensor result = zeros({size, size}, dtype, device);
  result.reshape({size * size}).slice(0, 0, size * size, size + 1).fill_(1);
  return result;
}

}  // namespace gnn
