#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>

#include <numbers>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/ops/elementwise/saved_operand.h"

namespace gnn {
namespace {

using namespace detail;

// The derivative is taken in fp32: in fp16 it may overflow where its product with `grad` does not.
Tensor with_derivative(std::string_view op, const Tensor& result, const Tensor& x,
                       Tensor (*derivative)(const Tensor&)) {
  return record(op, result, {{x, [derivative, saved = Saved(x)](const Tensor& grad) {
                                return grad * derivative(upcast(saved.get()));
                              }}});
}

Tensor as_step(std::string_view op, const Tensor& result, const Tensor& x) {
  return record(op, result, {{x, zeros_like}});
}

Tensor rounded(std::string_view op, const functor::Any& function, const Tensor& x) {
  return is_integer(x.dtype()) ? x.clone() : as_step(op, map(op, function, {x}), x);
}

Tensor bounded(const Tensor& x, const Operand& bound, bool is_lower) {
  const auto is_inside = [is_lower, value = Saved(x), limit = SavedOperand(bound)] {
    return is_lower ? value.get() >= limit.get() : value.get() <= limit.get();
  };
  const functor::Any pick = is_lower ? functor::Any(functor::Maximum()) : functor::Minimum();
  return record(
      "clamp", map("clamp", pick, {x, bound}),
      {{x, [=](const Tensor& grad) { return where(is_inside(), grad, 0); }},
       {bound.tensor(), [=](const Tensor& grad) { return where(is_inside(), 0, grad); }}});
}

Tensor upcast_beside(const Tensor& other, const Operand& operand) {
  return operand.is_number() ? full({}, operand.real(),
                                    promote_types(other.dtype(), DType::Float32), other.device())
                             : upcast(operand.tensor());
}

}  // namespace

Tensor exp(const Tensor& x) {
  return record("exp", map("exp", functor::Exp(), {x}),
                {{x, [](const Tensor& grad, const Tensor& result) { return grad * result; }}});
}

Tensor log(const Tensor& x) {
  return record("log", map("log", functor::Log(), {x}),
                {{x, [x = Saved(x)](const Tensor& grad) { return grad / x.get(); }}});
}

Tensor sqrt(const Tensor& x) {
  return record(
      "sqrt", map("sqrt", functor::Sqrt(), {x}),
      {{x, [](const Tensor& grad, const Tensor& result) { return grad / (2 * result); }}});
}

Tensor rsqrt(const Tensor& x) {
  return with_derivative("rsqrt", map("rsqrt", functor::Rsqrt(), {x}), x,
                         [](const Tensor& at) { return -0.5 * rsqrt(at) / at; });
}

Tensor reciprocal(const Tensor& x) {
  return with_derivative("reciprocal", map("reciprocal", functor::Divide(), {1, x}), x,
                         [](const Tensor& at) { return -square(reciprocal(at)); });
}

Tensor sin(const Tensor& x) {
  return with_derivative("sin", map("sin", functor::Sin(), {x}), x, cos);
}

Tensor cos(const Tensor& x) {
  return with_derivative("cos", map("cos", functor::Cos(), {x}), x,
                         [](const Tensor& at) { return -sin(at); });
}

Tensor atan2(const Tensor& y, const Tensor& x) {
  // At the origin both are 0.
  const auto share = [first = Saved(y), second = Saved(x)](const Tensor& grad, bool is_of_y) {
    const Tensor rise = upcast(first.get()), along = upcast(second.get());
    const Tensor squares = square(rise) + square(along);
    return grad * (is_of_y ? along : -rise) / where(squares == 0, 1, squares);
  };
  return record("atan2", map("atan2", functor::Atan2(), {y, x}),
                {{y, [=](const Tensor& grad) { return share(grad, true); }},
                 {x, [=](const Tensor& grad) { return share(grad, false); }}});
}

Tensor erf(const Tensor& x) {
  return with_derivative("erf", map("erf", functor::Erf(), {x}), x, [](const Tensor& at) {
    return 2 * std::numbers::inv_sqrtpi * exp(-square(at));
  });
}

Tensor expm1(const Tensor& x) {
  return with_derivative("expm1", map("expm1", functor::Expm1(), {x}), x, exp);
}

Tensor log1p(const Tensor& x) {
  return with_derivative("log1p", map("log1p", functor::Log1p(), {x}), x,
                         [](const Tensor& at) { return 1 / (1 + at); });
}

Tensor pow(const Tensor& x, double exponent) {
  return record("pow", map("pow", functor::Power(), {x, exponent}),
                {{x, [exponent, x = Saved(x)](const Tensor& grad) {
                    if (exponent == 0) return zeros_like(grad);
                    return grad * (exponent * pow(x.get(), exponent - 1));
                  }}});
}

Tensor pow(const Operand& base, const Tensor& exponent) {
  const auto operands = [first = SavedOperand(base), second = Saved(exponent)] {
    return std::pair(upcast_beside(second.get(), first.get()), upcast(second.get()));
  };
  // Each `where` keeps zero times infinity out of a derivative at a base of 0.
  const auto of_base = [=](const Tensor& grad) {
    const auto [x, y] = operands();
    return grad * y * pow(x, where((x == 0) & (y == 0), 0, y - 1));
  };
  const auto of_exponent = [=](const Tensor& grad, const Tensor& result) {
    const auto [x, y] = operands();
    return grad * (result * log(where((x == 0) & (y >= 0), 1, x)));
  };
  return record("pow", map("pow", functor::Power(), {base, exponent}),
                {{base.tensor(), of_base}, {exponent, of_exponent}});
}

Tensor square(const Tensor& x) {
  const auto gradient = [saved = Saved(x)](const Tensor& grad) {
    return grad_enabled() ? grad * (2 * saved.get())
                          : map("square", functor::SquareGradient(), {grad, saved.get()});
  };
  return record("square", map("square", functor::Multiply(), {x, x}), {{x, gradient}});
}

Tensor abs(const Tensor& x) {
  return record("abs", map("abs", functor::Abs(), {x}),
                {{x, [saved = Saved(x)](const Tensor& grad) { return grad * sign(saved.get()); }}});
}

Tensor sign(const Tensor& x) { return as_step("sign", map("sign", functor::Sign(), {x}), x); }

Tensor floor(const Tensor& x) {
  return as_step("floor", map("floor", functor::FloorDivide(), {x, 1}), x);
}

Tensor ceil(const Tensor& x) { return rounded("ceil", functor::Ceil(), x); }
Tensor round(const Tensor& x) { return rounded("round", functor::Round(), x); }

Tensor clamp(const Tensor& x, const std::optional<Operand>& min,
             const std::optional<Operand>& max) {
  GNN_CHECK(min || max, "clamp", "needs a lower bound, an upper bound or both");
  const Tensor raised = min ? bounded(x, *min, true) : x;
  return max ? bounded(raised, *max, false) : raised;
}

Tensor isnan(const Tensor& x) { return map("isnan", functor::NotEqual(), {x, x}); }

Tensor isinf(const Tensor& x) {
  return x.is_floating() ? abs(x.detach()) == INFINITY : zeros(x.shape(), DType::Bool, x.device());
}

Tensor isfinite(const Tensor& x) {
  return x.is_floating() ? abs(x.detach()) < INFINITY : ones(x.shape(), DType::Bool, x.device());
}

}  // namespace gnn
