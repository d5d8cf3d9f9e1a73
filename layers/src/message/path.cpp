#include "layers/src/message/path.h"

#include <fmt/format.h>
#include <gnn/layers/explain.h>

namespace gnn {
namespace {

using namespace detail;

thread_local bool is_fusing = true;
thread_local uint64_t gathers = 0;
thread_local std::string* explanation = nullptr;

std::string text_of(const ExpressionOperand& operand) {
  constexpr const char* kSides[] = {"target", "source", "edge", "shared"};
  return operand.tensor.defined() ? kSides[static_cast<int>(operand.side)]
                                  : fmt::format("{}", operand.constant);
}

// {0} is the chain so far, {1} the step's operand, and {2} the chain in brackets if it is a sum.
const char* pattern_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add: return "{0} + {1}";
    case Opcode::Subtract: return "{0} - {1}";
    case Opcode::SubtractFrom: return "{1} - {2}";
    case Opcode::Multiply: return "{2} * {1}";
    case Opcode::Divide: return "{2} / {1}";
    case Opcode::DivideInto: return "{1} / ({0})";
    case Opcode::LeakyRelu: return "leaky_relu({0})";
    case Opcode::Elu: return "elu({0})";
    case Opcode::Relu: return "relu({0})";
    case Opcode::Gelu: return "gelu({0})";
    case Opcode::Silu: return "silu({0})";
    case Opcode::Sigmoid: return "sigmoid({0})";
    case Opcode::Tanh: return "tanh({0})";
    case Opcode::Exp: return "exp({0})";
    case Opcode::Square: return "square({0})";
    case Opcode::Sqrt: return "sqrt({0})";
    case Opcode::Log: return "log({0})";
    case Opcode::Abs: return "abs({0})";
    default: return "{1}";
  }
}

std::string text_of(const MessageNode& node) {
  if (!node.is_chain()) {
    std::vector<std::string> parts;
    parts.reserve(node.parts.size());
    for (const Message& part : node.parts) parts.push_back(text_of(node_of(part)));
    return fmt::format("{}({})", node.weight.defined() ? "linear" : "concat",
                       fmt::join(parts, ", "));
  }
  std::string text;
  bool is_sum = false;
  for (const auto& [opcode, operand] : node.steps) {
    text = fmt::format(fmt::runtime(pattern_of(opcode)), text, text_of(operand),
                       is_sum ? fmt::format("({})", text) : text);
    is_sum = opcode >= Opcode::Add && opcode <= Opcode::SubtractFrom;
  }
  return text;
}

}  // namespace

bool detail::fusion_enabled() { return is_fusing; }
void detail::note_gather() { ++gathers; }
uint64_t detail::gather_count() { return gathers; }

void PathNote::finish(const MessageNode& message, const Aggregation& aggr) {
  if (explanation == nullptr && !profile_.is_active()) return;
  const std::string line = message.is_lazy() && gathers == gathers_before_
                               ? fmt::format("fused: {}, {}", text_of(message), to_string(aggr))
                               : fmt::format("gather and scatter, {}", to_string(aggr));
  finish(line);
}

void PathNote::finish(const std::string& line) {
  if (explanation != nullptr) *explanation += line + '\n';
  profile_.name(line);
}

std::string explain(const std::function<void()>& forward) {
  std::string lines;
  const auto restore = [](std::string* outer) { explanation = outer; };
  const std::shared_ptr<std::string> scope(std::exchange(explanation, &lines), restore);
  forward();
  return lines;
}

NoFusionGuard::NoFusionGuard() : previous_(std::exchange(is_fusing, false)) {}
NoFusionGuard::~NoFusionGuard() { is_fusing = previous_; }

}  // namespace gnn
