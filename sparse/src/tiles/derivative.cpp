#include "sparse/src/tiles/derivative.h"

#include <numbers>

namespace gnn::detail::expr {
namespace {

/// The rule of each function y = f(a, b, c), for its gradient g.
struct Rule {
  const Value &y, &a, &b, &c, &g;
  int input;

  Value number(double value) const { return constant(value, y->width); }

  Value operator()(functor::Copy) const { return g; }
  Value operator()(functor::Add) const { return g; }
  Value operator()(functor::Subtract) const { return input == 0 ? g : g * -1; }
  Value operator()(functor::Multiply) const { return g * (input == 0 ? b : a); }
  Value operator()(functor::Divide) const { return input == 0 ? g / b : g * y / b * -1; }
  Value operator()(functor::Exp) const { return g * y; }
  Value operator()(functor::Log) const { return g / a; }
  Value operator()(functor::Sqrt) const { return g * 0.5 / y; }
  Value operator()(functor::Rsqrt) const { return g * y * y * y * -0.5; }
  Value operator()(functor::Sin) const { return g * cos(a); }
  Value operator()(functor::Cos) const { return g * sin(a) * -1; }
  Value operator()(functor::Abs) const { return g * map(functor::Sign(), a); }
  Value operator()(functor::Sign) const { return {}; }
  Value operator()(functor::Less) const { return {}; }
  Value operator()(functor::Where) const {
    if (input == 0) return {};
    return input == 1 ? where(a, g, 0) : map(functor::Where(), a, number(0), g);
  }

  // In these, all but the first input are constants or gates.
  Value operator()(functor::Power) const {
    return b->constant == 0 ? Value() : g * pow(a, b->constant - 1) * b;
  }
  Value operator()(functor::Relu) const { return map(functor::PassIfPositive(), g, y, number(1)); }
  Value operator()(functor::PassIfPositive f) const {
    return input == 0 ? map(f, g, b, c) : Value();
  }
  Value operator()(functor::Leak f) const { return input == 0 ? map(f, g, b, c) : Value(); }
  Value operator()(functor::Elu) const { return map(functor::EluGradient(), g, a, b); }
  Value operator()(functor::Gelu) const { return map(functor::GeluGradient(), g, a); }
  Value operator()(functor::Silu) const { return map(functor::SiluGradient(), g, a); }
  Value operator()(functor::Sigmoid) const {
    return map(functor::SquashGradient(), g, y, number(0));
  }
  Value operator()(functor::Tanh) const { return map(functor::SquashGradient(), g, y, number(-1)); }
  Value operator()(functor::Softplus) const {
    const Value scaled = b->constant == 1 ? a : a * b;
    if (c->constant == INFINITY) return g * sigmoid(scaled);
    return map(functor::Where(), map(functor::Less(), c, scaled), g, g * sigmoid(scaled));
  }

  // These are a times a derivative at b.
  Value operator()(functor::EluGradient f) const {
    if (input == 0) return map(f, g, b, c);
    return map(functor::Where(), relu(b), number(0), g * y);
  }
  Value operator()(functor::GeluGradient f) const {
    if (input == 0) return map(f, g, b);
    const Value squares = b * b;
    const Value density = exp(squares * -0.5) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return g * a * density * (2 - squares);
  }
  Value operator()(functor::SiluGradient f) const {
    if (input == 0) return map(f, g, b);
    const Value gate = sigmoid(b);
    return map(functor::SquashGradient(), g * a, gate, number(0)) * (2 + b * (1 - 2 * gate));
  }
  Value operator()(functor::SquashGradient f) const {
    return input == 0 ? map(f, g, b, c) : g * a * (1 + c->constant - 2 * b);
  }
};

}  // namespace

Value input_gradient(const Value& node, int input, const Value& grad) {
  const auto& [a, b, c] = node->inputs;
  switch (node->op) {
    case Op::Map: return std::visit(Rule{node, a, b, c, grad, input}, node->function);
    case Op::Repeat: return sum(grad, node->count, node->inner);
    case Op::Sum: return repeat(grad, node->count, node->inner);
    case Op::Window: return window(grad, node->count, node->inner, -node->shift);
    case Op::Center: return center(grad, node->count);
    case Op::Product: return product(grad, node->tensor, !node->is_transposed);
    default: return {};
  }
}

}  // namespace gnn::detail::expr
