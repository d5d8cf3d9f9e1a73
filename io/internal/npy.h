#pragma once

#include <gnn/io/npy.h>

#include <optional>

#include "io/internal/input.h"

namespace gnn::detail {

/// Converts to `dtype`, if one is given, with no rounding on the way.
Tensor read_npy(Input& input, std::optional<DType> dtype = {});

/// The whole file.
std::string npy_bytes(const Tensor& tensor);

/// Whether it is what NumPy saves for Python's None.
bool holds_none(Input& input);

}  // namespace gnn::detail
