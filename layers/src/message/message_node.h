#pragma once

#include <gnn/layers/message.h>

#include "sparse/internal/expression.h"

namespace gnn::detail {

/// What a Message holds: a chain of steps, a concatenation of parts, or a Linear over one part.
/// Whatever fits none of these is computed when it is written, and enters a chain as an edge
/// operand.
struct MessageNode {
  /// The graph over which it is still to be computed. Undefined for a plain tensor or number.
  EdgeIndex edges = {};
  /// Of one edge's value.
  Shape shape = {};
  DType dtype = DType::Float32;
  /// Whether node features went into it; their type then wins over that of edge values.
  bool has_node_type = false;

  std::vector<Expression::Step> steps = {};
  std::vector<Message> parts = {};
  Tensor weight = {}, bias = {};

  static const MessageNode& of(const Message& message) { return *message.node_; }
  static MessageNode leaf(const ExpressionOperand& operand, const EdgeIndex& edges = {});
  Message wrapped() const { return Message(std::make_shared<const MessageNode>(*this)); }

  bool is_lazy() const { return edges.defined(); }
  bool is_chain() const { return !steps.empty(); }
  bool is_operand() const { return steps.size() == 1; }
  bool is_number() const { return is_operand() && !operand().tensor.defined(); }
  const ExpressionOperand& operand() const { return steps.front().operand; }
  bool is_over(const EdgeIndex& graph) const {
    return !is_lazy() || edges.adjacency().is_same(graph.adjacency());
  }
  int64_t width() const { return element_count(shape); }

  /// Of a chain.
  Expression expression(const EdgeIndex& graph) const;

  /// Takes the type of a result computed from this message and `other`.
  void join_type(const MessageNode& other);

  /// [E, shape...], or [1, shape...] if all edges share it.
  Tensor evaluate(DType as) const;
  /// The message as one edge operand. The first tells explain() that features were gathered; the
  /// second is upcast, and is for scores and weights, which are narrower than features.
  MessageNode stored() const;
  MessageNode stored_as_weights() const;
  /// Itself if `graph` can read it as it is, or else stored. Checks its rows and device.
  MessageNode over(std::string_view op, const EdgeIndex& graph) const;
};

inline const MessageNode& node_of(const Message& message) { return MessageNode::of(message); }

}  // namespace gnn::detail
