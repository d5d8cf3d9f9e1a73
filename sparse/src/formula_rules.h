#pragma once

// The steps from which formulas are built, for both devices. A rule turns the running value `v` and
// a term's value `t` into the next running value, and knows its slope in each.

#include "gnn/src/ops/map_functors.h"

namespace gnn::detail {

enum class Rule : uint8_t {
  Load,
  Add,
  Subtract,
  SubtractFrom,
  Multiply,
  Divide,
  DivideInto,
  // From here on, the term is a constant or has no gradient.
  Mask,
  WeighByExp,
  LeakyRelu,
  Elu,
  // From here on, there is no term.
  Relu,
  Gelu,
  Silu,
  Sigmoid,
  Tanh,
  Exp,
  Square,
  Sqrt,
  Log,
  Abs,
};

GNN_HOST_DEVICE bool reads_term(Rule rule) { return rule < Rule::Relu; }

namespace rule {

#define GNN_RULE(Name, next, slope_in_value, slope_in_term)                                     \
  struct Name {                                                                                 \
    GNN_HOST_DEVICE static float value([[maybe_unused]] float v, [[maybe_unused]] float t) {    \
      return next;                                                                              \
    }                                                                                           \
    GNN_HOST_DEVICE static float by_value([[maybe_unused]] float v, [[maybe_unused]] float t) { \
      return slope_in_value;                                                                    \
    }                                                                                           \
    GNN_HOST_DEVICE static float by_term([[maybe_unused]] float v, [[maybe_unused]] float t) {  \
      return slope_in_term;                                                                     \
    }                                                                                           \
  }

GNN_RULE(Add, v + t, 1, 1);
GNN_RULE(Subtract, v - t, 1, -1);
GNN_RULE(SubtractFrom, t - v, -1, 1);
GNN_RULE(Multiply, (v * t), t, v);
GNN_RULE(Divide, v / t, 1 / t, -v / t / t);
GNN_RULE(DivideInto, t / v, -t / v / v, 1 / v);
GNN_RULE(Mask, t != 0 ? v : 0, t != 0 ? 1 : 0, 0);
GNN_RULE(WeighByExp, (v * expf(v - t)), (1 + v) * expf(v - t), 0);
GNN_RULE(LeakyRelu, functor::Leak()(v, v, t), v > 0 ? 1 : t, 0);
GNN_RULE(Elu, functor::Elu()(v, t), functor::EluGradient()(1, v, t), 0);
GNN_RULE(Relu, functor::Relu()(v), v > 0 ? 1 : 0, 0);
GNN_RULE(Gelu, functor::Gelu()(v), functor::GeluGradient()(1, v), 0);
GNN_RULE(Silu, functor::Silu()(v), functor::SiluGradient()(1, v), 0);
GNN_RULE(Sigmoid, functor::Sigmoid()(v), functor::SquashGradient()(1, value(v, t), 0), 0);
GNN_RULE(Tanh, tanhf(v), functor::SquashGradient()(1, value(v, t), -1), 0);
GNN_RULE(Exp, expf(v), expf(v), 0);
GNN_RULE(Square, (v * v), 2 * v, 0);
GNN_RULE(Sqrt, sqrtf(v), 0.5F / sqrtf(v), 0);
GNN_RULE(Log, logf(v), 1 / v, 0);
GNN_RULE(Abs, fabsf(v), (v > 0) - (v < 0), 0);

#undef GNN_RULE

}  // namespace rule

/// Calls `body.apply<R>()` with the struct of any rule but Load.
template <class Body>
GNN_HOST_DEVICE void with_rule(Rule chosen, const Body& body) {
  switch (chosen) {
    case Rule::Load: return;
    case Rule::Add: return body.template apply<rule::Add>();
    case Rule::Subtract: return body.template apply<rule::Subtract>();
    case Rule::SubtractFrom: return body.template apply<rule::SubtractFrom>();
    case Rule::Multiply: return body.template apply<rule::Multiply>();
    case Rule::Divide: return body.template apply<rule::Divide>();
    case Rule::DivideInto: return body.template apply<rule::DivideInto>();
    case Rule::Mask: return body.template apply<rule::Mask>();
    case Rule::WeighByExp: return body.template apply<rule::WeighByExp>();
    case Rule::LeakyRelu: return body.template apply<rule::LeakyRelu>();
    case Rule::Elu: return body.template apply<rule::Elu>();
    case Rule::Relu: return body.template apply<rule::Relu>();
    case Rule::Gelu: return body.template apply<rule::Gelu>();
    case Rule::Silu: return body.template apply<rule::Silu>();
    case Rule::Sigmoid: return body.template apply<rule::Sigmoid>();
    case Rule::Tanh: return body.template apply<rule::Tanh>();
    case Rule::Exp: return body.template apply<rule::Exp>();
    case Rule::Square: return body.template apply<rule::Square>();
    case Rule::Sqrt: return body.template apply<rule::Sqrt>();
    case Rule::Log: return body.template apply<rule::Log>();
    case Rule::Abs: return body.template apply<rule::Abs>();
  }
}

}  // namespace gnn::detail
