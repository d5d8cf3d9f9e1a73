#pragma once

#include <gnn/io/npy.h>

#include <optional>

#include "io/internal/stored_numbers.h"

namespace gnn::detail {

struct NpyLayout {
  NumberType type;
  /// In the order of the bytes, which for a column-major array is the reverse of its shape.
  Shape stored_shape;
  bool is_column_major;
};

/// Reads up to the first element.
NpyLayout read_npy_layout(Input& input);

/// Converts to `dtype`, if one is given, with no rounding on the way.
Tensor read_npy(Input& input, std::optional<DType> dtype = {});

/// The whole file.
std::string npy_bytes(const Tensor& tensor);

/// Whether it is what NumPy saves for Python's None.
bool holds_none(Input& input);

}  // namespace gnn::detail
