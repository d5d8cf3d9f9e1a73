#pragma once

// The steps from which expressions are built, for both devices. An opcode turns the running value
// `v` and an operand's value `t` into the next running value, and knows its derivative in each.

#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail {

enum class Opcode : uint8_t {
  Load,
  Add,
  Subtract,
  SubtractFrom,
  Multiply,
  Divide,
  DivideInto,
  // From here on, the operand is a constant or has no gradient.
  Mask,
  WeighByExp,
  LeakyRelu,
  Elu,
  // From here on, there is no operand.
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

GNN_HOST_DEVICE bool reads_operand(Opcode opcode) { return opcode < Opcode::Relu; }

namespace opcodes {

#define GNN_OPCODE(Name, next, derivative_in_value, derivative_in_operand)            \
  struct Name {                                                                       \
    template <class T>                                                                \
    GNN_HOST_DEVICE static T value([[maybe_unused]] T v, [[maybe_unused]] T t) {      \
      return next;                                                                    \
    }                                                                                 \
    template <class T>                                                                \
    GNN_HOST_DEVICE static T by_value([[maybe_unused]] T v, [[maybe_unused]] T t) {   \
      return derivative_in_value;                                                     \
    }                                                                                 \
    template <class T>                                                                \
    GNN_HOST_DEVICE static T by_operand([[maybe_unused]] T v, [[maybe_unused]] T t) { \
      return derivative_in_operand;                                                   \
    }                                                                                 \
  }

GNN_OPCODE(Add, v + t, 1, 1);
GNN_OPCODE(Subtract, v - t, 1, -1);
GNN_OPCODE(SubtractFrom, t - v, -1, 1);
GNN_OPCODE(Multiply, (v * t), t, v);
GNN_OPCODE(Divide, v / t, 1 / t, -v / t / t);
GNN_OPCODE(DivideInto, t / v, -t / v / v, 1 / v);
GNN_OPCODE(Mask, t != 0 ? v : 0, t != 0 ? 1 : 0, 0);
GNN_OPCODE(WeighByExp, (v * libm::exp(v - t)), (1 + v) * libm::exp(v - t), 0);
GNN_OPCODE(LeakyRelu, functor::Leak()(v, v, t), v > 0 ? 1 : t, 0);
GNN_OPCODE(Elu, functor::Elu()(v, t), functor::EluGradient()(T(1), v, t), 0);
GNN_OPCODE(Relu, functor::Relu()(v), v > 0 ? 1 : 0, 0);
GNN_OPCODE(Gelu, functor::Gelu()(v), functor::GeluGradient()(T(1), v), 0);
GNN_OPCODE(Silu, functor::Silu()(v), functor::SiluGradient()(T(1), v), 0);
GNN_OPCODE(Sigmoid, functor::Sigmoid()(v), functor::SquashGradient()(T(1), value(v, t), T(0)), 0);
GNN_OPCODE(Tanh, libm::tanh(v), functor::SquashGradient()(T(1), value(v, t), T(-1)), 0);
GNN_OPCODE(Exp, libm::exp(v), libm::exp(v), 0);
GNN_OPCODE(Square, (v * v), 2 * v, 0);
GNN_OPCODE(Sqrt, libm::sqrt(v), T(0.5) / libm::sqrt(v), 0);
GNN_OPCODE(Log, libm::log(v), 1 / v, 0);
GNN_OPCODE(Abs, libm::fabs(v), (v > 0) - (v < 0), 0);

#undef GNN_OPCODE

}  // namespace opcodes

/// Calls `body.apply<R>()` with the struct of any opcode but Load.
template <class Body>
GNN_HOST_DEVICE void with_opcode(Opcode chosen, const Body& body) {
  switch (chosen) {
    case Opcode::Load: return;
    case Opcode::Add: return body.template apply<opcodes::Add>();
    case Opcode::Subtract: return body.template apply<opcodes::Subtract>();
    case Opcode::SubtractFrom: return body.template apply<opcodes::SubtractFrom>();
    case Opcode::Multiply: return body.template apply<opcodes::Multiply>();
    case Opcode::Divide: return body.template apply<opcodes::Divide>();
    case Opcode::DivideInto: return body.template apply<opcodes::DivideInto>();
    case Opcode::Mask: return body.template apply<opcodes::Mask>();
    case Opcode::WeighByExp: return body.template apply<opcodes::WeighByExp>();
    case Opcode::LeakyRelu: return body.template apply<opcodes::LeakyRelu>();
    case Opcode::Elu: return body.template apply<opcodes::Elu>();
    case Opcode::Relu: return body.template apply<opcodes::Relu>();
    case Opcode::Gelu: return body.template apply<opcodes::Gelu>();
    case Opcode::Silu: return body.template apply<opcodes::Silu>();
    case Opcode::Sigmoid: return body.template apply<opcodes::Sigmoid>();
    case Opcode::Tanh: return body.template apply<opcodes::Tanh>();
    case Opcode::Exp: return body.template apply<opcodes::Exp>();
    case Opcode::Square: return body.template apply<opcodes::Square>();
    case Opcode::Sqrt: return body.template apply<opcodes::Sqrt>();
    case Opcode::Log: return body.template apply<opcodes::Log>();
    case Opcode::Abs: return body.template apply<opcodes::Abs>();
  }
}

}  // namespace gnn::detail
