#pragma once

// The arithmetic of every elementwise op, for both devices. A functor with a templated call also
// serves integers; one that returns bool gives a mask.

#include <variant>

#include "gnn/internal/backend/math.h"
#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {
namespace functor {

#define GNN_NUMERIC(Name, parameters, expression)      \
  struct Name {                                        \
    template <class T>                                 \
    GNN_HOST_DEVICE auto operator() parameters const { \
      return expression;                               \
    }                                                  \
  }
#define GNN_FLOATING(Name, parameters, expression)                           \
  struct Name {                                                              \
    GNN_HOST_DEVICE float operator() parameters const { return expression; } \
  }

GNN_NUMERIC(Copy, (T a), a);
GNN_NUMERIC(Add, (T a, T b), a + b);
GNN_NUMERIC(Subtract, (T a, T b), a - b);
GNN_NUMERIC(Multiply, (T a, T b), (a * b));
GNN_NUMERIC(Maximum, (T a, T b), ((a > b) | (a != a)) ? a : b);
GNN_NUMERIC(Minimum, (T a, T b), ((a < b) | (a != a)) ? a : b);
GNN_NUMERIC(Sign, (T a), a > 0 ? T(1) : a < 0 ? T(-1) : T(0));
GNN_NUMERIC(Equal, (T a, T b), a == b);
GNN_NUMERIC(NotEqual, (T a, T b), a != b);
GNN_NUMERIC(Less, (T a, T b), a < b);
GNN_NUMERIC(LessEqual, (T a, T b), a <= b);
GNN_NUMERIC(Where, (T condition, T a, T b), condition != 0 ? a : b);

// Rounds down, as Python does. An integer divided by zero gives zero: a kernel cannot throw.
struct FloorDivide {
  GNN_HOST_DEVICE float operator()(float a, float b) const { return floorf(a / b); }
  GNN_HOST_DEVICE int64_t operator()(int64_t a, int64_t b) const {
    if (b == 0) return 0;
    if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
};

// Takes the divisor's sign, as in Python.
struct Remainder {
  template <class T>
  GNN_HOST_DEVICE static T with_sign_of(T divisor, T rest) {
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
  }
  GNN_HOST_DEVICE float operator()(float a, float b) const { return with_sign_of(b, fmodf(a, b)); }
  GNN_HOST_DEVICE int64_t operator()(int64_t a, int64_t b) const {
    return b == 0 || b == -1 ? 0 : with_sign_of(b, a % b);
  }
};

struct Abs {
  GNN_HOST_DEVICE float operator()(float a) const { return fabsf(a); }
  GNN_HOST_DEVICE int64_t operator()(int64_t a) const {
    return a < 0 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a;
  }
};

GNN_FLOATING(Divide, (float a, float b), a / b);
GNN_FLOATING(Power, (float a, float b), powf(a, b));
GNN_FLOATING(Exp, (float a), expf(a));
GNN_FLOATING(Log, (float a), logf(a));
GNN_FLOATING(Sqrt, (float a), sqrtf(a));
GNN_FLOATING(Rsqrt, (float a), 1 / sqrtf(a));
GNN_FLOATING(Expm1, (float a), expm1f(a));
GNN_FLOATING(Log1p, (float a), log1pf(a));
GNN_FLOATING(Sin, (float a), sinf(a));
GNN_FLOATING(Cos, (float a), cosf(a));
GNN_FLOATING(Erf, (float a), erff(a));
GNN_FLOATING(Ceil, (float a), ceilf(a));
GNN_FLOATING(Round, (float a), rintf(a));

GNN_FLOATING(SquareGradient, (float grad, float a), grad*(2 * a));

GNN_FLOATING(Relu, (float a), a < 0 ? 0 : a);
GNN_FLOATING(PassIfPositive, (float value, float gate, float scale), gate > 0 ? value * scale : 0);
GNN_FLOATING(Leak, (float value, float gate, float slope), gate > 0 ? value : value * slope);
GNN_FLOATING(Elu, (float a, float alpha), a > 0 ? a : alpha * expm1f(a));
GNN_FLOATING(EluGradient, (float grad, float a, float alpha),
             a > 0 ? grad : grad * alpha * expf(a));
GNN_FLOATING(Sigmoid, (float a), 1 / (1 + expf(-a)));
GNN_FLOATING(Tanh, (float a), tanhf(a));
// Serves both sigmoid and tanh, whose results run from `lowest` to 1.
GNN_FLOATING(SquashGradient, (float grad, float result, float lowest),
             grad*(1 - result) * (result - lowest));
GNN_FLOATING(Silu, (float a), a / (1 + expf(-a)));

struct SiluGradient {
  GNN_HOST_DEVICE float operator()(float grad, float a) const {
    const float gate = Sigmoid()(a);
    return grad * gate * (1 + a * (1 - gate));
  }
};

// erfc keeps the digits that 1 + erf loses in the left tail.
GNN_HOST_DEVICE float normal_cdf(float a) { return 0.5F * erfcf(-0.70710678F * a); }
GNN_HOST_DEVICE float normal_density(float a) { return 0.39894228F * expf(-0.5F * a * a); }
GNN_FLOATING(Gelu, (float a), (a * normal_cdf(a)));
GNN_FLOATING(GeluGradient, (float grad, float a), (grad * (normal_cdf(a) + a * normal_density(a))));

struct Softplus {
  GNN_HOST_DEVICE float operator()(float a, float beta, float threshold) const {
    const float scaled = a * beta;
    const float smooth = (Relu()(scaled) + log1pf(expf(-fabsf(scaled)))) / beta;
    return scaled > threshold ? a : smooth;
  }
};

GNN_FLOATING(LogSoftmaxGradient, (float grad, float result, float total),
             grad - expf(result) * total);

#undef GNN_NUMERIC
#undef GNN_FLOATING

using Any =
    std::variant<Copy, Add, Subtract, Multiply, Maximum, Minimum, Sign, Equal, NotEqual, Less,
                 LessEqual, Where, FloorDivide, Remainder, Abs, Divide, Power, Exp, Log, Sqrt,
                 Rsqrt, Expm1, Log1p, Sin, Cos, Erf, Ceil, Round, Relu, PassIfPositive,
                 SquareGradient, Leak, Elu, EluGradient, Sigmoid, Tanh, SquashGradient, Silu,
                 SiluGradient, Gelu, GeluGradient, Softplus, LogSoftmaxGradient>;

}  // namespace functor

template <class F>
inline constexpr int kArity = std::is_invocable_v<F, float>          ? 1
                              : std::is_invocable_v<F, float, float> ? 2
                                                                     : 3;

/// Calls the functor with as many of the arguments as it takes.
template <class F, class T>
GNN_HOST_DEVICE auto call_functor(F f, T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {
  if constexpr (kArity<F> == 1) {
    return f(a);
  } else if constexpr (kArity<F> == 2) {
    return f(a, b);
  } else {
    return f(a, b, c);
  }
}

template <class F>
using IntegerResult = decltype(call_functor(F(), int64_t(), int64_t(), int64_t()));
template <class F>
inline constexpr bool kServesIntegers = !std::is_same_v<IntegerResult<F>, float>;
template <class F>
inline constexpr bool kIsPredicate = std::is_same_v<IntegerResult<F>, bool>;

}  // namespace gnn::detail
