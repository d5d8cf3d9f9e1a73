#pragma once

#include <gnn/core/operand.h>

namespace gnn {

Tensor full(Shape shape, double value, DType dtype = DType::Float32, Device device = {});
Tensor zeros(Shape shape, DType dtype = DType::Float32, Device device = {});
Tensor ones(Shape shape, DType dtype = DType::Float32, Device device = {});
Tensor full_like(const Tensor& other, double value);
Tensor zeros_like(const Tensor& other);
Tensor ones_like(const Tensor& other);

/// The int64 numbers 0, 1, ..., count - 1.
Tensor arange(int64_t count, Device device = {});

/// start, start + step, ... short of `end`: int64 if all three numbers are integers, else fp32.
Tensor arange(const Operand& start, const Operand& end, const Operand& step = 1,
              Device device = {});

/// The identity matrix.
Tensor eye(int64_t size, DType dtype = DType::Float32, Device device = {});

}  // namespace gnn
