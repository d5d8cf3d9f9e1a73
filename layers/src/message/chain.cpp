#include "layers/src/message/chain.h"

namespace gnn::detail {
namespace {

using expr::Op;

// The kernels repeat an operand only along the last dimensions. One that has to be computed is
// stored first, so it must be narrow, as weights for each head are.
bool is_chain_operand(const expr::Value& value) {
  constexpr int64_t kNarrow = 16;
  if (value->op == Op::Load || value->op == Op::Constant) return true;
  if (value->op != Op::Repeat || value->inner != 1) return false;
  const expr::Value& repeated = value->inputs[0];
  return repeated->op == Op::Load || repeated->width <= kNarrow || value->count >= kNarrow;
}

/// The last step of a chain: `opcode` of the value `before` it, and of `operand`.
struct Link {
  Opcode opcode;
  expr::Value before, operand = {};
};

std::optional<Link> last_link(const expr::Value& value) {
  if (value->op != Op::Map) return {};
  const auto& [a, b, c] = value->inputs;
  if (value->applies<functor::Multiply>() && a.get() == b.get()) return Link{Opcode::Square, a};
  if (value->applies<functor::Leak>()) return Link{Opcode::LeakyRelu, a, c};
  struct Row {
    expr::Function function;
    Opcode opcode, swapped = opcode;
  };
  static constexpr Row kRows[] = {{functor::Add(), Opcode::Add},
                                  {functor::Subtract(), Opcode::Subtract, Opcode::SubtractFrom},
                                  {functor::Multiply(), Opcode::Multiply},
                                  {functor::Divide(), Opcode::Divide, Opcode::DivideInto},
                                  {functor::Elu(), Opcode::Elu},
                                  {functor::Relu(), Opcode::Relu},
                                  {functor::Gelu(), Opcode::Gelu},
                                  {functor::Silu(), Opcode::Silu},
                                  {functor::Sigmoid(), Opcode::Sigmoid},
                                  {functor::Tanh(), Opcode::Tanh},
                                  {functor::Exp(), Opcode::Exp},
                                  {functor::Sqrt(), Opcode::Sqrt},
                                  {functor::Log(), Opcode::Log},
                                  {functor::Abs(), Opcode::Abs}};
  for (const auto& [function, opcode, swapped] : kRows) {
    if (function.index() != value->function.index()) continue;
    if (!b.defined() || (is_chain_operand(b) && a->op != Op::Constant)) return Link{opcode, a, b};
    if (is_chain_operand(a)) return Link{swapped, b, a};
  }
  return {};
}

ExpressionOperand as_operand(const MessageNode& message, expr::Value value) {
  if (!value.defined()) return {};
  while (value->op == Op::Repeat && value->inner == 1) value = expr::Value(value->inputs[0]);
  if (value->op == Op::Constant) return {.constant = value->constant};
  if (value->op != Op::Load)
    value = message.with(value, Shape{value->width}).stored_as_weights().value;
  return {value->side, value->tensor};
}

Expression chain_of(const MessageNode& message, const expr::Value& value, const EdgeIndex& edges) {
  const std::optional<Link> link = last_link(value);
  if (!link) return {EntrySet(edges.adjacency()), as_operand(message, value), message.shape};
  Expression chain = chain_of(message, link->before, edges);
  chain.steps.push_back({link->opcode, as_operand(message, link->operand)});
  return chain;
}

}  // namespace

bool is_chain(const MessageNode& message) {
  expr::Value value = message.value;
  for (int steps = 1; steps <= Expression::kMaxSteps; ++steps) {
    if (is_chain_operand(value)) return true;
    const std::optional<Link> link = last_link(value);
    if (!link) break;
    value = link->before;
  }
  return false;
}

Expression as_chain(const MessageNode& message, const EdgeIndex& edges) {
  return chain_of(message, message.value, edges);
}

}  // namespace gnn::detail
