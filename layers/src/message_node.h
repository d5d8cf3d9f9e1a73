#pragma once

#include <gnn/layers/message.h>

namespace gnn::detail {

/// One step of a message's expression.
struct MessageNode {
  enum class Kind { Source, Target, Edge, Add, Subtract, Multiply, Divide };

  Kind kind;
  /// Source, Target and Edge read this tensor; the first two through `edges`.
  Tensor tensor = {};
  EdgeIndex edges = {};
  /// The operands of the other kinds.
  std::shared_ptr<const MessageNode> left = {}, right = {};

  static const MessageNode& of(const Message& message) { return *message.node_; }
  static Message leaf(Kind kind, const Tensor& tensor, const EdgeIndex& edges);
  static Message combine(Kind kind, const Message& left, const Message& right);

  /// The unfused form: real gathers and elementwise ops.
  Tensor evaluate() const;
};

}  // namespace gnn::detail
