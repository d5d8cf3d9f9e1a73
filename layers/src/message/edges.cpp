#include "layers/src/message/edge_watch.h"
#include "layers/src/message/message_node.h"
#include "layers/src/message/path.h"
#include "sparse/internal/row_statistics.h"

namespace gnn {

using namespace detail;

namespace {

void require_rows(std::string_view op, const Tensor& tensor, const EdgeIndex& edges, int64_t rows,
                  std::string_view noun) {
  GNN_CHECK(tensor.defined() && tensor.dim() > 0 && tensor.size(0) == rows &&
                tensor.device() == edges.device(),
            op, "needs a row for each of the graph's {} {} on {}, got {}", rows, noun,
            to_string(edges.device()), describe(tensor));
}

Message at_nodes(Side side, const Tensor& x, const EdgeIndex& edges) {
  const MessageNode node = MessageNode::leaf(side, x, edges);
  if (fusion_enabled() && x.is_floating()) return node.wrapped();
  return node.stored(fusion_enabled() ? "integers or masks of nodes" : "a NoFusionGuard").wrapped();
}

MessageNode of_edges(const Tensor& values) {
  GNN_CHECK(values.defined() && values.dim() > 0, "Message", "needs a row for each edge, got {}",
            describe(values));
  return MessageNode::leaf(Side::Entry, values);
}

}  // namespace

Message::Message(const Tensor& values) : Message(of_edges(values).wrapped()) {}
Message::operator Tensor() const {
  return node_->stored("an op or a layer that takes tensors").evaluate(node_->dtype);
}
DType Message::dtype() const { return node_->dtype; }
const Shape& Message::shape() const { return node_->shape; }

Message Edges::source(const Tensor& x) const {
  require_rows("source", x, edges_, edges_.num_sources(), "source nodes");
  return at_nodes(Side::Column, x, edges_);
}

Message Edges::target(const Tensor& x) const {
  require_rows("target", x, edges_, edges_.num_targets(), "target nodes");
  return at_nodes(Side::Row, x, edges_);
}

Message Edges::edge(const Tensor& values) const {
  require_rows("edge", values, edges_, edges_.num_edges(), "edges");
  return Message(values);
}

Message detail::shared_message(const Tensor& value) {
  require_floating("shared", value);
  return MessageNode::leaf(Side::Shared, value.unsqueeze(0)).wrapped();
}

Message Edges::shared(const Tensor& value) const {
  return node_of(shared_message(value)).over("shared", edges_).wrapped();
}

Tensor Edges::softmax(const Message& scores) const {
  const MessageNode stored = node_of(scores).over("softmax", edges_).stored_as_weights();
  const Tensor values = stored.evaluate(stored.value->tensor.dtype());
  require_floating("softmax", values);
  return noted_as_attention(
      row_softmax(values.expand(with_rows(values.shape(), edges_.num_edges())),
                  row_groups(edges_.adjacency()), accumulator_of(values.dtype())),
      edges_);
}

}  // namespace gnn
