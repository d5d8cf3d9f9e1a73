#pragma once

// The arithmetic of every elementwise op, for both devices. A numeric functor also serves integers;
// one that returns bool gives a mask.

#include <concepts>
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
#define GNN_FLOATING(Name, parameters, expression)  \
  struct Name {                                     \
    template <std::floating_point T>                \
    GNN_HOST_DEVICE T operator() parameters const { \
      return expression;                            \
    }                                               \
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
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T a, T b) const {
    return libm::floor(a / b);
  }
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
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T a, T b) const {
    return with_sign_of(b, libm::fmod(a, b));
  }
  GNN_HOST_DEVICE int64_t operator()(int64_t a, int64_t b) const {
    return b == 0 || b == -1 ? 0 : with_sign_of(b, a % b);
  }
};

struct Abs {
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T a) const {
    return libm::fabs(a);
  }
  GNN_HOST_DEVICE int64_t operator()(int64_t a) const {
    return a < 0 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a;
  }
};

GNN_FLOATING(Divide, (T a, T b), a / b);
GNN_FLOATING(Power, (T a, T b), libm::pow(a, b));
GNN_FLOATING(Exp, (T a), libm::exp(a));
GNN_FLOATING(Log, (T a), libm::log(a));
GNN_FLOATING(Sqrt, (T a), libm::sqrt(a));
GNN_FLOATING(Rsqrt, (T a), 1 / libm::sqrt(a));
GNN_FLOATING(Expm1, (T a), libm::expm1(a));
GNN_FLOATING(Log1p, (T a), libm::log1p(a));
GNN_FLOATING(Sin, (T a), libm::sin(a));
GNN_FLOATING(Cos, (T a), libm::cos(a));
GNN_FLOATING(Atan2, (T a, T b), libm::atan2(a, b));
GNN_FLOATING(Erf, (T a), libm::erf(a));
GNN_FLOATING(Ceil, (T a), libm::ceil(a));
GNN_FLOATING(Round, (T a), libm::rint(a));

GNN_FLOATING(SquareGradient, (T grad, T a), grad*(2 * a));

GNN_FLOATING(Relu, (T a), a < 0 ? 0 : a);
GNN_FLOATING(PassIfPositive, (T value, T gate, T scale), gate > 0 ? value * scale : 0);
GNN_FLOATING(Leak, (T value, T gate, T slope), gate > 0 ? value : value * slope);
GNN_FLOATING(Elu, (T a, T alpha), a > 0 ? a : alpha * libm::expm1(a));
GNN_FLOATING(EluGradient, (T grad, T a, T alpha), a > 0 ? grad : grad * alpha * libm::exp(a));
GNN_FLOATING(Sigmoid, (T a), 1 / (1 + libm::exp(-a)));
GNN_FLOATING(Tanh, (T a), libm::tanh(a));
// Serves both sigmoid and tanh, whose results run from `lowest` to 1.
GNN_FLOATING(SquashGradient, (T grad, T result, T lowest), grad*(1 - result) * (result - lowest));
GNN_FLOATING(Silu, (T a), a / (1 + libm::exp(-a)));

struct SiluGradient {
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T grad, T a) const {
    const T gate = Sigmoid()(a);
    return grad * gate * (1 + a * (1 - gate));
  }
};

// erfc keeps the digits that 1 + erf loses in the left tail.
template <std::floating_point T>
GNN_HOST_DEVICE T normal_cdf(T a) {
  return T(0.5) * libm::erfc(T(-0.7071067811865476) * a);
}
template <std::floating_point T>
GNN_HOST_DEVICE T normal_density(T a) {
  return T(0.3989422804014327) * libm::exp(T(-0.5) * a * a);
}
GNN_FLOATING(Gelu, (T a), (a * normal_cdf(a)));
GNN_FLOATING(GeluGradient, (T grad, T a), (grad * (normal_cdf(a) + a * normal_density(a))));

struct Softplus {
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T a, T beta, T threshold) const {
    const T scaled = a * beta;
    const T smooth = (Relu()(scaled) + libm::log1p(libm::exp(-libm::fabs(scaled)))) / beta;
    return scaled > threshold ? a : smooth;
  }
};

GNN_FLOATING(LogSoftmaxGradient, (T grad, T result, T total), grad - libm::exp(result) * total);

struct Huber {
  template <std::floating_point T>
  GNN_HOST_DEVICE T operator()(T input, T target, T delta) const {
    const T error = libm::fabs(input - target), curved = error > delta ? delta : error;
    return curved * (error - curved / 2);
  }
};

GNN_FLOATING(Divergence, (T log_prob, T target),
             (target * (libm::log(target == 0 ? T(1) : target) - (target == 0 ? 0 : log_prob))));

#undef GNN_NUMERIC
#undef GNN_FLOATING

using Any =
    std::variant<Copy, Add, Subtract, Multiply, Maximum, Minimum, Sign, Equal, NotEqual, Less,
                 LessEqual, Where, FloorDivide, Remainder, Abs, Divide, Power, Exp, Log, Sqrt,
                 Rsqrt, Expm1, Log1p, Sin, Cos, Atan2, Erf, Ceil, Round, Relu, PassIfPositive,
                 SquareGradient, Leak, Elu, EluGradient, Sigmoid, Tanh, SquashGradient, Silu,
                 SiluGradient, Gelu, GeluGradient, Softplus, LogSoftmaxGradient, Huber, Divergence>;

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
inline constexpr bool kServesIntegers =
    std::is_invocable_v<F, int64_t> || std::is_invocable_v<F, int64_t, int64_t> ||
    std::is_invocable_v<F, int64_t, int64_t, int64_t>;
template <class F>
inline constexpr bool kIsPredicate =
    std::is_same_v<decltype(call_functor(F(), 0.0F, 0.0F, 0.0F)), bool>;

}  // namespace gnn::detail
