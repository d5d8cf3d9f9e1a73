// Arithmetic on messages grows a chain, each of whose steps reads one operand.

#include <gnn/ops/activations.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "layers/src/message/message_node.h"
#include "sparse/internal/expression_unfused.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;

MessageNode number(double value) { return MessageNode::leaf({.constant = value}); }

Shape aligned_shape(const MessageNode& a, const MessageNode& b) {
  Shape left = a.shape;
  Shape right = b.shape;
  left.resize(std::max(left.size(), right.size()), 1);
  right.resize(left.size(), 1);
  const std::optional<Shape> both = broadcast_shapes(left, right);
  GNN_CHECK(both, "Message",
            "values of shapes {} and {} for each edge do not match; they align from the left",
            to_string(a.shape), to_string(b.shape));
  return *both;
}

// A shared value aligns from the right, and its leading sizes of 1 stand for the edges.
MessageNode aligned_to(const MessageNode& node, const Shape& other) {
  if (!node.is_operand() || node.operand().side != Side::Shared || node.shape.empty()) return node;
  Shape own = node.shape;
  while (own.size() > other.size() && own.front() == 1) own.erase(own.begin());
  if (own.size() < other.size()) own.insert(own.begin(), other.size() - own.size(), 1);
  const bool repeats = own.size() == other.size() && node.width() > 1;
  MessageNode aligned = node;
  aligned.shape = repeats ? broadcast_shapes(own, other).value_or(own) : own;
  if (aligned.shape == node.shape) return node;
  const auto as_row = [](Shape shape) {
    shape.insert(shape.begin(), 1);
    return shape;
  };
  aligned.steps[0].operand.tensor =
      node.operand().tensor.reshape(as_row(own)).expand(as_row(aligned.shape)).contiguous();
  return aligned;
}

// Kernels repeat an operand only along the last dimensions.
bool fits(const MessageNode& node, const Shape& shape) {
  const auto rest = std::ranges::mismatch(node.shape, shape).in1;
  const auto repeats_alike = [&](const Expression::Step& step) {
    const Shape own = MessageNode::leaf(step.operand).shape;
    return std::all_of(std::ranges::mismatch(own, shape).in1, own.end(),
                       [](int64_t size) { return size == 1; });
  };
  return is_floating(node.dtype) &&
         std::all_of(rest, node.shape.end(), [](int64_t size) { return size == 1; }) &&
         std::ranges::all_of(node.steps, repeats_alike);
}

MessageNode computed_now(Opcode opcode, const MessageNode& a, const MessageNode& b) {
  const int dims = static_cast<int>(aligned_shape(a, b).size()) + 1;
  const ExpressionOperand left = a.stored().operand();
  const ExpressionOperand right = b.stored().operand();
  const Operand operand =
      right.tensor.defined() ? Operand(as_column(right.tensor, dims)) : Operand(right.constant);
  MessageNode result = MessageNode::leaf(
      {std::min(left.side, right.side), apply_rule(opcode, as_column(left.tensor, dims), operand)});
  if (a.has_node_type || b.has_node_type) {
    result.dtype = a.dtype;
    result.has_node_type = a.has_node_type;
    result.join_type(b);
  }
  return result;
}

// A narrower operand is computed once for each edge, not again for each feature.
MessageNode as_operand(const MessageNode& node, int64_t width) {
  if (!node.is_operand() && node.width() < width) return node.stored_as_weights();
  return node.is_chain() && node.steps.size() < Expression::kMaxSteps ? node : node.stored();
}

MessageNode combined(Opcode opcode, MessageNode a, MessageNode b) {
  if (!b.is_number()) a = aligned_to(a, b.shape);
  b = aligned_to(b, a.shape);
  if (!a.is_lazy() && !b.is_lazy()) return computed_now(opcode, a, b);
  const EdgeIndex edges = a.is_lazy() ? a.edges : b.edges;
  const Shape shape = aligned_shape(a, b);
  a = a.over("Message", edges);
  b = b.over("Message", edges);
  if (!fits(a, shape) || !fits(b, shape)) return computed_now(opcode, a, b);

  a = as_operand(a, element_count(shape));
  b = as_operand(b, element_count(shape));
  if (!b.is_operand() && a.is_operand()) {
    std::swap(a, b);
    if (opcode == Opcode::Subtract) opcode = Opcode::SubtractFrom;
    if (opcode == Opcode::Divide) opcode = Opcode::DivideInto;
  }
  a.steps.push_back({opcode, b.is_operand() ? b.operand() : b.stored().operand()});
  a.edges = edges;
  a.shape = shape;
  a.join_type(b);
  return a;
}

Message step(Opcode opcode, const Message& a, const Message& b) {
  return combined(opcode, node_of(a), node_of(b)).wrapped();
}

Message step(Opcode opcode, const Message& a, double b = 0) {
  return combined(opcode, node_of(a), number(b)).wrapped();
}

template <class Function>
Message of_stored(const Message& x, const Function& function) {
  MessageNode node = node_of(x).stored();
  node.steps[0].operand.tensor = function(node.operand().tensor);
  return node.wrapped();
}

// The operands of target · source, if the product is just that.
std::optional<std::pair<Tensor, Tensor>> as_endpoints(const MessageNode& product) {
  if (product.steps.size() != 2) return std::nullopt;
  ExpressionOperand target = product.steps[0].operand;
  ExpressionOperand source = product.steps[1].operand;
  if (target.side == Side::Column) std::swap(target, source);
  const auto is_whole = [&](const ExpressionOperand& operand, Side side) {
    return operand.side == side && MessageNode::leaf(operand).shape == product.shape;
  };
  if (!is_whole(target, Side::Row) || !is_whole(source, Side::Column)) return std::nullopt;
  return std::pair(target.tensor, source.tensor);
}

}  // namespace

Message operator+(const Message& a, const Message& b) { return step(Opcode::Add, a, b); }
Message operator-(const Message& a, const Message& b) { return step(Opcode::Subtract, a, b); }
Message operator*(const Message& a, const Message& b) { return step(Opcode::Multiply, a, b); }
Message operator/(const Message& a, const Message& b) { return step(Opcode::Divide, a, b); }

Message operator+(const Message& a, double b) { return step(Opcode::Add, a, b); }
Message operator*(const Message& a, double b) { return step(Opcode::Multiply, a, b); }
Message operator/(const Message& a, double b) { return step(Opcode::Divide, a, b); }
Message operator-(double a, const Message& b) { return step(Opcode::SubtractFrom, b, a); }
Message operator/(double a, const Message& b) { return step(Opcode::DivideInto, b, a); }

Message relu(const Message& x) { return step(Opcode::Relu, x); }
Message leaky_relu(const Message& x, double negative_slope) {
  return step(Opcode::LeakyRelu, x, negative_slope);
}
Message elu(const Message& x, double alpha) { return step(Opcode::Elu, x, alpha); }
Message gelu(const Message& x) { return step(Opcode::Gelu, x); }
Message silu(const Message& x) { return step(Opcode::Silu, x); }
Message sigmoid(const Message& x) { return step(Opcode::Sigmoid, x); }
Message tanh(const Message& x) { return step(Opcode::Tanh, x); }
Message exp(const Message& x) { return step(Opcode::Exp, x); }
Message log(const Message& x) { return step(Opcode::Log, x); }
Message abs(const Message& x) { return step(Opcode::Abs, x); }
Message square(const Message& x) { return step(Opcode::Square, x); }
Message sqrt(const Message& x) { return step(Opcode::Sqrt, x); }

Message sin(const Message& x) {
  return of_stored(x, [](const Tensor& values) { return sin(values); });
}
Message cos(const Message& x) {
  return of_stored(x, [](const Tensor& values) { return cos(values); });
}
Message pow(const Message& x, double exponent) {
  return of_stored(x, [&](const Tensor& values) { return pow(values, exponent); });
}
Message softplus(const Message& x, double beta, double threshold) {
  return of_stored(x, [&](const Tensor& values) { return softplus(values, beta, threshold); });
}

Message dot(const Message& a, const Message& b) {
  const MessageNode product = combined(Opcode::Multiply, node_of(a), node_of(b));
  GNN_CHECK(!product.shape.empty(), "dot", "the messages have no feature dimension");
  if (!product.is_lazy()) {
    const ExpressionOperand& operand = product.operand();
    return MessageNode::leaf({operand.side, sum(upcast(operand.tensor), -1)}).wrapped();
  }
  const auto endpoints = as_endpoints(product);
  const Expression products = product.expression(product.edges);
  const Tensor sums =
      endpoints ? sddmm(product.edges.adjacency(), endpoints->first, endpoints->second,
                        products.accumulator(), static_cast<int>(product.shape.size()) - 1)
                : map_entries(products, products.accumulator(), 1);
  return MessageNode::leaf({Side::Entry, sums}, product.edges).wrapped();
}

}  // namespace gnn
