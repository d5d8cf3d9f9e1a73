#include <gnn/core/guards.h>

#include "sparse/internal/expression_graph.h"

namespace gnn::detail::expr {

Value::Value(Node node) {
  node.is_shared = node.op == Op::Load ? node.side == Side::Shared
                                       : node.op != Op::Product && node.op != Op::DropFactors;
  node.reads_nodes = node.op == Op::Load && node.side <= Side::Column;
  node.has_product = node.op == Op::Product;
  node.requires_grad = node.tensor.requires_grad();
  for (const Value& input : node.inputs) {
    if (!input.defined()) continue;
    node.depth = std::max(node.depth, input->depth + 1);
    node.is_shared &= input->is_shared;
    node.reads_nodes |= input->reads_nodes;
    node.has_product |= input->has_product;
    node.requires_grad |= input->requires_grad;
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Value load(Side side, const Tensor& tensor) {
  return Value(
      {.op = Op::Load, .width = row_width(tensor.shape()), .tensor = tensor, .side = side});
}

Value load_recomputed(Side side, std::function<Tensor()> compute) {
  if (!grad_enabled()) return load(side, compute());
  Node node = *load(side, compute()).get();
  node.recompute = std::make_shared<const std::function<Tensor()>>(std::move(compute));
  return Value(std::move(node));
}

Value constant(double value, int64_t width) {
  return Value({.op = Op::Constant, .width = width, .constant = value});
}

Value drop_factors(const DropMask& mask, int64_t width) {
  return Value({.op = Op::DropFactors, .width = width, .mask = mask});
}

Value map(const Function& function, const Value& a, const Value& b, const Value& c) {
  return Value({.op = Op::Map, .width = a->width, .inputs = {a, b, c}, .function = function});
}

Value repeat(const Value& x, int64_t count, int64_t inner) {
  if (count == 1) return x;
  return Value(
      {.op = Op::Repeat, .width = x->width * count, .inputs = {x}, .count = count, .inner = inner});
}

Value sum(const Value& x, int64_t count, int64_t inner) {
  if (count == 1) return x;
  return Value(
      {.op = Op::Sum, .width = x->width / count, .inputs = {x}, .count = count, .inner = inner});
}

Value window(const Value& x, int64_t inner, int64_t count, int64_t shift) {
  if (count == inner && shift == 0) return x;
  return Value({.op = Op::Window,
                .width = x->width / inner * count,
                .inputs = {x},
                .count = count,
                .inner = inner,
                .shift = shift});
}

Value center(const Value& x, int64_t count) {
  return Value({.op = Op::Center, .width = x->width, .inputs = {x}, .count = count});
}

Value product(const Value& x, const Tensor& weight, bool is_transposed) {
  const int64_t count = weight.size(is_transposed ? 1 : 0),
                inner = weight.size(is_transposed ? 0 : 1);
  return Value({.op = Op::Product,
                .width = x->width / inner * count,
                .inputs = {x},
                .tensor = weight,
                .count = count,
                .inner = inner,
                .is_transposed = is_transposed});
}

Value Rewriter::operator()(const Value& value) {
  if (!value.defined() || !enters_(*value.get())) return value;
  if (const auto known = copies_.find(value.get()); known != copies_.end())
    return known->second.second;
  Node node = *value.get();
  change_(node);
  for (Value& input : node.inputs) input = (*this)(Value(input));
  for (Value& argument : node.arguments) argument = (*this)(Value(argument));
  return (copies_[value.get()] = {value, Value(std::move(node))}).second;
}

Value detached(const Value& x) {
  return Rewriter(&Node::requires_grad, [](Node& node) {
    if (node.tensor.defined()) node.tensor = node.tensor.detach();
    node.recompute = nullptr;
  })(x);
}

Value named(const Value& x, const char* name, std::vector<Value> arguments) {
  Node node = *x.get();
  node.name = name;
  node.arguments = std::move(arguments);
  return Value(std::move(node));
}

Value pow(const Value& x, double exponent) {
  if (exponent == 1) return x;
  return exponent == 2 ? x * x : map(functor::Power(), x, constant(exponent, x->width));
}

Value leaky_relu(const Value& x, double negative_slope) {
  return map(functor::Leak(), x, x, constant(negative_slope, x->width));
}

Value elu(const Value& x, double alpha) {
  return map(functor::Elu(), x, constant(alpha, x->width));
}

Value softplus(const Value& x, double beta, double threshold) {
  return map(functor::Softplus(), x, constant(beta, x->width), constant(threshold, x->width));
}

Value where(const Value& condition, const Value& x, double otherwise) {
  return map(functor::Where(), condition, x, constant(otherwise, x->width));
}

}  // namespace gnn::detail::expr
