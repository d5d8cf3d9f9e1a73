#pragma once

#include <gnn/base/shape.h>

#include <optional>
#include <span>
#include <string_view>

namespace gnn::detail {

/// The product of the sizes. Throws if it is negative or does not fit in 63 bits.
int64_t element_count(std::span<const int64_t> shape);

Shape contiguous_strides(const Shape& shape);

/// Turns a dimension that may count from the end into one in [0, dims).
int wrap_dim(std::string_view op, int dim, int dims);

/// The shape that both broadcast to, by NumPy's rule.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

/// `shape` with another number of rows.
Shape with_rows(Shape shape, int64_t rows);

/// The number of elements in one row: the product of all sizes but the first.
inline int64_t row_width(const Shape& shape) { return element_count(std::span(shape).subspan(1)); }

}  // namespace gnn::detail
