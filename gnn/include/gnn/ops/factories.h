#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

Tensor full(Shape shape, double value, DType dtype = DType::Float32, Device device = {});
Tensor zeros(Shape shape, DType dtype = DType::Float32, Device device = {});
Tensor ones(Shape shape, DType dtype = DType::Float32, Device device = {});
Tensor zeros_like(const Tensor& other);
Tensor ones_like(const Tensor& other);

/// The int64 numbers 0, 1, ..., count - 1.
Tensor arange(int64_t count, Device device = {});

}  // namespace gnn
