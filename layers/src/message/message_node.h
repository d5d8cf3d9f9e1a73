#pragma once

#include <gnn/layers/message.h>

#include "sparse/internal/expression_graph.h"

namespace gnn::detail {

/// What a Message holds: a node of an expression graph, and what is known of its result. Whatever
/// such a graph cannot do is computed when it is written, and enters the graph as an edge operand.
struct MessageNode {
  expr::Value value;
  /// Of one edge's value.
  Shape shape = {};
  DType dtype = DType::Float32;
  /// Whether node features went into it; their type then wins over that of edge values.
  bool has_node_type = false;
  /// Undefined if it was made of plain rows alone.
  EdgeIndex edges = {};
  /// None if all edges share it. It is then an operand.
  std::optional<int64_t> rows = {};
  Device device = {};

  /// If it is a concatenation, or with a `weight` a Linear over one part.
  std::vector<Message> parts = {};
  Tensor weight = {}, bias = {};

  static const MessageNode& of(const Message& message) { return *message.node_; }
  static MessageNode leaf(Side side, const Tensor& tensor, const EdgeIndex& edges = {});
  /// Under a NoGradGuard it is detached now, since it may be computed after the guard has ended.
  Message wrapped() const;

  bool is_operand() const { return value->op == expr::Op::Load && value->name == nullptr; }
  bool is_stored() const { return is_operand() && value->side >= Side::Entry; }
  bool is_concatenation() const { return !parts.empty() && !weight.defined(); }
  bool is_over(const EdgeIndex& graph) const {
    return !edges.defined() || edges.adjacency().is_same(graph.adjacency());
  }
  int64_t width() const { return element_count(shape); }
  /// Of all its rows.
  Shape whole_shape() const;
  expr::Domain domain() const;

  /// Whether ops on it may add to its graph. If not, they are ops on tensors.
  bool can_grow() const;
  /// Itself, or stored if it is too deep or ends in a Linear that is too wide for tiles.
  MessageNode for_graph() const;
  /// The same message with another value, and by default the same shape.
  MessageNode with(expr::Value computed, const std::optional<Shape>& new_shape = {}) const;
  /// Takes the type, the rows and the graph of a result computed from this message and `other`.
  void join(const MessageNode& other);

  /// [E, shape...], or [1, shape...] if all edges share it.
  Tensor evaluate(DType as) const;
  /// The message as one edge operand. The first tells explain() why features were stored; the
  /// second is upcast, and is for scores and weights, which are narrower than features.
  MessageNode stored(const char* reason) const;
  MessageNode stored_as_weights() const;
  /// Itself if `graph` can read it as it is, or else stored. Checks its rows and device.
  MessageNode over(std::string_view op, const EdgeIndex& graph) const;
};

inline const MessageNode& node_of(const Message& message) { return MessageNode::of(message); }

/// Products with larger weights are faster by themselves, even though their operands are stored.
inline bool fits_tiles(const Tensor& weight) { return weight.numel() <= 1 << 16; }

/// `function` of the message, which takes and gives either an expr::Value or a Tensor.
template <class Function>
Message transformed(const Message& x, const Function& function) {
  const MessageNode node = node_of(x).for_graph();
  if (node.can_grow()) return node.with(function(node.value)).wrapped();
  const MessageNode stored = node.stored("an op on integers");
  const Tensor values = function(stored.evaluate(stored.value->tensor.dtype()));
  MessageNode result = stored.with(expr::load(stored.value->side, values));
  if (!is_floating(stored.dtype)) result.dtype = values.dtype();
  return result.wrapped();
}

}  // namespace gnn::detail
