#include <fmt/format.h>

#include <unordered_map>

#include "sparse/internal/expression_graph.h"

namespace gnn::detail::expr {
namespace {

/// How tightly an expression binds.
enum Precedence { kSum, kProduct, kCall };

/// How a node is written: as a call, or with `name` between its two arguments.
struct Spelling {
  std::string name;
  std::vector<Value> arguments = {};
  Precedence precedence = kCall;
};

Spelling spelling_of_map(const Node& node) {
  const auto& [a, b, c] = node.inputs;
  if (node.applies<functor::Multiply>() && a.get() == b.get()) return {"square", {a}};
  if (node.applies<functor::Add>()) return {"+", {a, b}, kSum};
  if (node.applies<functor::Subtract>()) return {"-", {a, b}, kSum};
  if (node.applies<functor::Multiply>()) return {"*", {a, b}, kProduct};
  if (node.applies<functor::Divide>()) return {"/", {a, b}, kProduct};
  if (node.applies<functor::Power>()) return {"pow", {a, b}};
  const std::pair<Function, const char*> names[] = {
      {functor::Exp(), "exp"},          {functor::Log(), "log"},
      {functor::Sqrt(), "sqrt"},        {functor::Rsqrt(), "rsqrt"},
      {functor::Sin(), "sin"},          {functor::Cos(), "cos"},
      {functor::Abs(), "abs"},          {functor::Relu(), "relu"},
      {functor::Leak(), "leaky_relu"},  {functor::Elu(), "elu"},
      {functor::Gelu(), "gelu"},        {functor::Silu(), "silu"},
      {functor::Sigmoid(), "sigmoid"},  {functor::Tanh(), "tanh"},
      {functor::Softplus(), "softplus"}};
  for (const auto& [function, name] : names) {
    if (function.index() == node.function.index()) return {name, {a}};
  }
  return {"map", {a}};
}

Spelling spelling_of(const Node& node) {
  constexpr const char* kSides[] = {"target", "source", "edge", "shared"};
  if (node.name != nullptr) return {node.name, node.arguments};
  switch (node.op) {
    case Op::Load: return {kSides[static_cast<int>(node.side)]};
    case Op::Constant: return {fmt::format("{}", node.constant)};
    case Op::DropFactors: return {"mask"};
    case Op::Repeat: return {"", {node.inputs[0]}};
    case Op::Sum: return {"sum", {node.inputs[0]}};
    case Op::Window: return {"slice", {node.inputs[0]}};
    case Op::Center: return {"center", {node.inputs[0]}};
    case Op::Product: return {"linear", {node.inputs[0]}};
    case Op::Map: break;
  }
  return spelling_of_map(node);
}

class Writer {
 public:
  void count_uses(const Value& value) {
    if (uses_[value.get()]++ > 0) return;
    for (const Value& argument : spelling_of(*value.get()).arguments) count_uses(argument);
  }

  /// In brackets, if it binds less tightly than `least`.
  std::string text_of(const Value& value, int least = kSum) {
    const Spelling spelling = spelling_of(*value.get());
    if (spelling.arguments.empty()) return spelling.name;
    if (spelling.name.empty()) return text_of(spelling.arguments[0], least);
    if (uses_[value.get()] == 1) {
      const std::string text = written_out(spelling);
      return spelling.precedence < least ? fmt::format("({})", text) : text;
    }
    if (!letters_.contains(value.get())) {
      const std::string text = written_out(spelling);
      const size_t number = letters_.size();
      letters_[value.get()] = std::string(1 + number / 26, static_cast<char>('a' + number % 26));
      definitions += fmt::format("{} = {}; ", letters_[value.get()], text);
    }
    return letters_[value.get()];
  }

  std::string definitions;

 private:
  std::string written_out(const Spelling& spelling) {
    const auto& [name, arguments, precedence] = spelling;
    std::vector<std::string> parts;
    parts.reserve(arguments.size());
    for (const Value& argument : arguments) {
      const int least = precedence == kCall ? kSum : precedence + static_cast<int>(parts.size());
      parts.push_back(text_of(argument, least));
    }
    return precedence == kCall ? fmt::format("{}({})", name, fmt::join(parts, ", "))
                               : fmt::format("{} {} {}", parts[0], name, parts[1]);
  }

  std::unordered_map<const Node*, int> uses_;
  std::unordered_map<const Node*, std::string> letters_;
};

}  // namespace

std::string to_string(const std::vector<Value>& values) {
  Writer writer;
  for (const Value& value : values) writer.count_uses(value);
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const Value& value : values) texts.push_back(writer.text_of(value));
  return fmt::format("{}{}", writer.definitions, fmt::join(texts, " and "));
}

}  // namespace gnn::detail::expr
