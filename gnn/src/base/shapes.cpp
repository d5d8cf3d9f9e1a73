#include "gnn/internal/base/shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "gnn/internal/base/check.h"

namespace gnn {

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

namespace detail {

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    GNN_CHECK(size >= 0, "shape", "[{}] has a negative size", fmt::join(shape, ", "));
    GNN_CHECK(!__builtin_mul_overflow(count, size, &count), "shape",
              "[{}] has more than 2^63 elements", fmt::join(shape, ", "));
  }
  return count;
}

Shape contiguous_strides(const Shape& shape) {
  Shape strides(shape.size());
  uint64_t stride = 1;  // may wrap, harmlessly, when another size is zero
  for (size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = static_cast<int64_t>(stride);
    stride *= std::max<int64_t>(shape[dim], 1);
  }
  return strides;
}

int wrap_dim(std::string_view op, int dim, int dims) {
  GNN_CHECK(dims > 0, op, "a scalar has no dimension {}", dim);
  GNN_CHECK(dim >= -dims && dim < dims, op, "dimension {} is outside [{}, {}]", dim, -dims,
            dims - 1);
  return dim < 0 ? dim + dims : dim;
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  auto size = result.end() - static_cast<int64_t>(shorter.size());
  for (const int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) return std::nullopt;
    ++size;
  }
  return result;
}

Shape with_rows(Shape shape, int64_t rows) {
  shape.at(0) = rows;
  return shape;
}

}  // namespace detail
}  // namespace gnn
