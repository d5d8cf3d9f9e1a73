#include <gnn/ops/arithmetic.h>

#include "layers/src/message_node.h"
#include "sparse/src/gather.h"

namespace gnn {

using namespace detail;
using Kind = MessageNode::Kind;

namespace {

Message checked_leaf(std::string_view op, Kind kind, const Tensor& tensor, const EdgeIndex& edges,
                     int64_t rows, std::string_view noun) {
  GNN_CHECK(tensor.defined() && tensor.dim() > 0 && tensor.size(0) == rows &&
                tensor.device() == edges.device(),
            op, "needs a row for each of the graph's {} {} on {}, got {}", rows, noun,
            to_string(edges.device()), describe(tensor));
  return MessageNode::leaf(kind, tensor, edges);
}

}  // namespace

Message MessageNode::leaf(Kind kind, const Tensor& tensor, const EdgeIndex& edges) {
  return Message(std::make_shared<MessageNode>(MessageNode{kind, tensor, edges}));
}

Message MessageNode::combine(Kind kind, const Message& left, const Message& right) {
  return Message(std::make_shared<MessageNode>(
      MessageNode{.kind = kind, .left = left.node_, .right = right.node_}));
}

Tensor MessageNode::evaluate() const {
  if (kind == Kind::Source) return gather(tensor, edges.source());
  if (kind == Kind::Target) return gather(tensor, edges.target());
  if (kind == Kind::Edge) return tensor;
  Tensor a = left->evaluate();
  const Tensor b = as_column(right->evaluate(), a.dim());
  a = as_column(a, b.dim());
  if (kind == Kind::Add) return a + b;
  if (kind == Kind::Subtract) return a - b;
  return kind == Kind::Multiply ? a * b : a / b;
}

Message::Message(const Tensor& values) : Message(MessageNode::leaf(Kind::Edge, values, {})) {}
Message::operator Tensor() const { return node_->evaluate(); }

Message operator+(const Message& a, const Message& b) {
  return MessageNode::combine(Kind::Add, a, b);
}
Message operator-(const Message& a, const Message& b) {
  return MessageNode::combine(Kind::Subtract, a, b);
}
Message operator*(const Message& a, const Message& b) {
  return MessageNode::combine(Kind::Multiply, a, b);
}
Message operator/(const Message& a, const Message& b) {
  return MessageNode::combine(Kind::Divide, a, b);
}

Message Edges::source(const Tensor& x) const {
  return checked_leaf("source", Kind::Source, x, edges_, edges_.num_sources(), "source nodes");
}

Message Edges::target(const Tensor& x) const {
  return checked_leaf("target", Kind::Target, x, edges_, edges_.num_targets(), "target nodes");
}

Message Edges::edge(const Tensor& values) const {
  return checked_leaf("edge", Kind::Edge, values, edges_, edges_.num_edges(), "edges");
}

}  // namespace gnn
