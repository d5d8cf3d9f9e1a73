#pragma once

// The arithmetic of every elementwise op, for both devices. A functor with a templated call also
// serves integers; one that returns bool gives a mask.

#include <variant>

#include "gnn/src/backend/math.h"
#include "gnn/src/backend/scalars.h"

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
GNN_NUMERIC(Maximum, (T a, T b), (a > b) | (a != a) ? a : b);
GNN_NUMERIC(Minimum, (T a, T b), (a < b) | (a != a) ? a : b);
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

GNN_FLOATING(Divide, (float a, float b), a / b);
GNN_FLOATING(Power, (float a, float b), powf(a, b));
GNN_FLOATING(Exp, (float a), expf(a));
GNN_FLOATING(Log, (float a), logf(a));
GNN_FLOATING(Sqrt, (float a), sqrtf(a));
GNN_FLOATING(Relu, (float a), a < 0 ? 0 : a);
GNN_FLOATING(PassIfPositive, (float value, float gate), gate > 0 ? value : 0);
GNN_FLOATING(LogSoftmaxGradient, (float grad, float result, float total),
             grad - expf(result) * total);

#undef GNN_NUMERIC
#undef GNN_FLOATING

using Any = std::variant<Copy, Add, Subtract, Multiply, Maximum, Minimum, Equal, NotEqual, Less,
                         LessEqual, Where, FloorDivide, Divide, Power, Exp, Log, Sqrt, Relu,
                         PassIfPositive, LogSoftmaxGradient>;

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
