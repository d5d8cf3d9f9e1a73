#include "layers/src/message/message_node.h"

#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/map.h"
#include "layers/src/message/path.h"
#include "sparse/internal/edge_values.h"

namespace gnn::detail {
namespace {

bool reads_nodes(const MessageNode& node) {
  return std::ranges::any_of(node.steps,
                             [](const auto& step) { return step.operand.side <= Side::Column; }) ||
         std::ranges::any_of(node.parts,
                             [](const Message& part) { return reads_nodes(node_of(part)); });
}

MessageNode stored_as(const MessageNode& node, DType dtype) {
  if (!node.is_lazy()) return node;
  MessageNode values = MessageNode::leaf({Side::Entry, node.evaluate(dtype)});
  values.dtype = node.dtype;
  values.has_node_type = node.has_node_type;
  return values;
}

}  // namespace

MessageNode MessageNode::leaf(const ExpressionOperand& operand, const EdgeIndex& edges) {
  MessageNode node{.edges = edges, .steps = {{Opcode::Load, operand}}};
  if (!operand.tensor.defined()) return node;
  node.shape.assign(operand.tensor.shape().begin() + 1, operand.tensor.shape().end());
  node.dtype = operand.tensor.dtype();
  node.has_node_type = operand.side <= Side::Column && operand.tensor.is_floating();
  return node;
}

Expression MessageNode::expression(const EdgeIndex& graph) const {
  Expression chain(EntrySet(graph.adjacency()), operand(), shape);
  chain.steps = steps;
  return chain;
}

void MessageNode::join_type(const MessageNode& other) {
  if (other.is_number()) return;
  if (has_node_type == other.has_node_type) {
    dtype = promote_types(dtype, other.dtype);
  } else if (other.has_node_type) {
    dtype = other.dtype;
    has_node_type = true;
  }
}

Tensor MessageNode::evaluate(DType as) const {
  if (weight.defined()) return gnn::linear(Tensor(parts.front()), weight, bias).to(as);
  if (!is_chain()) {
    std::vector<Tensor> values;
    values.reserve(parts.size());
    for (const Message& part : parts) {
      const Tensor rows = node_of(part).evaluate(as);
      values.push_back(rows.expand(with_rows(rows.shape(), edges.num_edges())));
    }
    return cat(values, -1);
  }
  if (!is_operand()) return map_entries(expression(edges), as);
  if (operand().side > Side::Column) return operand().tensor.to(as);
  return gather(operand().tensor, operand().side == Side::Row ? edges.target() : edges.source())
      .to(as);
}

MessageNode MessageNode::stored() const {
  if (reads_nodes(*this)) note_gather();
  return stored_as(*this, dtype);
}

MessageNode MessageNode::stored_as_weights() const {
  return stored_as(*this, promote_types(dtype, DType::Float32));
}

MessageNode MessageNode::over(std::string_view op, const EdgeIndex& graph) const {
  MessageNode node = is_over(graph) ? *this : stored();
  if (!node.is_lazy() && node.operand().side == Side::Entry) {
    require_row_for_each_edge(op, graph, node.operand().tensor);
  } else if (!node.is_lazy() && node.operand().tensor.defined()) {
    require_same_device(op, node.operand().tensor, graph.source());
  }
  return node;
}

}  // namespace gnn::detail
