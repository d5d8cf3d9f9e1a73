#pragma once

// Elementwise ops, with NumPy's broadcasting. Floating types widen to the wider of the two. An
// integer tensor mixes with nothing that floats; a bool tensor counts as 0 and 1.

#include <gnn/core/operand.h>

namespace gnn {

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator-(const Tensor& x);

/// These point the handle `a` at a new tensor. Other handles to its old elements see no change.
inline Tensor& operator+=(Tensor& a, const Operand& b) { return a = a + b; }
inline Tensor& operator-=(Tensor& a, const Operand& b) { return a = a - b; }
inline Tensor& operator*=(Tensor& a, const Operand& b) { return a = a * b; }
inline Tensor& operator/=(Tensor& a, const Operand& b) { return a = a / b; }

/// a / b rounded down, for integers too, where a divisor of zero gives zero. It has no gradient.
Tensor floor_divide(const Operand& a, const Operand& b);

/// Python's a % b, with the sign of `b`. For integers, a divisor of zero gives zero.
Tensor remainder(const Operand& a, const Operand& b);

/// NaN wins. At a tie each side gets half of the gradient.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);

Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);

/// And, or and not, of bool tensors.
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator~(const Tensor& mask);

/// `a` where the bool `condition` holds, else `b`.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

}  // namespace gnn
