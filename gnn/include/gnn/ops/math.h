#pragma once

// Elementwise functions of floating tensors. Half types are computed in fp32 and rounded once.

#include <gnn/core/operand.h>

#include <optional>

namespace gnn {

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor reciprocal(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor erf(const Tensor& x);

/// The angle of the point (x, y), in [-π, π]. It broadcasts.
Tensor atan2(const Tensor& y, const Tensor& x);

/// exp(x) - 1 and log(1 + x), accurate near 0.
Tensor expm1(const Tensor& x);
Tensor log1p(const Tensor& x);

Tensor pow(const Tensor& x, double exponent);
/// Broadcasts. Where the base is 0 and the exponent is not negative, the exponent's gradient is 0.
Tensor pow(const Operand& base, const Tensor& exponent);

// The rest take integers too.

Tensor square(const Tensor& x);
/// The gradient at 0 is 0.
Tensor abs(const Tensor& x);

/// Steps, whose gradient is 0. The sign of NaN is 0, and round() takes a tie to the even side.
Tensor sign(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor round(const Tensor& x);

/// Each bound is a number, a tensor that broadcasts, or std::nullopt. On a bound, the gradient goes
/// to `x`. NaN stays, and `max` wins if the bounds cross.
Tensor clamp(const Tensor& x, const std::optional<Operand>& min,
             const std::optional<Operand>& max = {});

Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);

}  // namespace gnn
