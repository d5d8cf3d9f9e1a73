#include "layers/src/message/message_node.h"

#include <gnn/core/guards.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>

#include "gnn/internal/indexing/gather.h"
#include "layers/src/message/chain.h"
#include "layers/src/message/on_parts.h"
#include "layers/src/message/path.h"

namespace gnn::detail {
namespace {

MessageNode stored_as(const MessageNode& node, DType dtype) {
  if (node.is_stored()) return node;
  MessageNode values = MessageNode::leaf(Side::Entry, node.evaluate(dtype));
  values.dtype = node.dtype;
  values.has_node_type = node.has_node_type;
  return values;
}

Tensor in_shape(const Tensor& rows, const Shape& shape) {
  return rows.shape() == shape ? rows : rows.reshape(shape);
}

}  // namespace

MessageNode MessageNode::leaf(Side side, const Tensor& tensor, const EdgeIndex& edges) {
  MessageNode node{.value = expr::load(side, tensor),
                   .shape = {tensor.shape().begin() + 1, tensor.shape().end()},
                   .dtype = tensor.dtype(),
                   .has_node_type = side <= Side::Column && tensor.is_floating(),
                   .edges = edges,
                   .device = tensor.device()};
  if (side != Side::Shared) node.rows = side == Side::Entry ? tensor.size(0) : edges.num_edges();
  return node;
}

Message MessageNode::wrapped() const {
  const auto node = std::make_shared<MessageNode>(*this);
  if (!grad_enabled() && value->requires_grad) {
    node->value = detached(value);
    for (Message& part : node->parts) part = node_of(part).wrapped();
    for (Tensor* tensor : {&node->weight, &node->bias}) {
      if (tensor->defined()) *tensor = tensor->detach();
    }
  }
  return Message(std::shared_ptr<const MessageNode>(node));
}

Shape MessageNode::whole_shape() const {
  Shape whole = shape;
  whole.insert(whole.begin(), rows.value_or(1));
  return whole;
}

expr::Domain MessageNode::domain() const {
  return edges.defined() ? expr::Domain(EntrySet(edges.adjacency()))
                         : expr::Domain(rows.value_or(1), device);
}

bool MessageNode::can_grow() const {
  return fusion_enabled() && is_floating(dtype) && rows && width() > 0;
}

MessageNode MessageNode::for_graph() const {
  // Walks over a graph recurse.
  constexpr int kDeepest = 200;
  if (value->depth > kDeepest) return stored("a message of over 200 steps");
  return weight.defined() && !fits_tiles(weight) ? stored(kWideLinear) : *this;
}

MessageNode MessageNode::with(expr::Value computed, const std::optional<Shape>& new_shape) const {
  return {
      std::move(computed), new_shape.value_or(shape), dtype, has_node_type, edges, rows, device};
}

void MessageNode::join(const MessageNode& other) {
  if (!edges.defined()) edges = other.edges;
  if (!rows) rows = other.rows;
  if (has_node_type == other.has_node_type) {
    dtype = promote_types(dtype, other.dtype);
  } else if (other.has_node_type) {
    dtype = other.dtype;
    has_node_type = true;
  }
}

Tensor MessageNode::evaluate(DType as) const {
  if (is_stored()) return in_shape(value->tensor, whole_shape()).to(as);
  if (is_on_parts(*this)) return evaluate_on_parts(*this, as);
  if (is_operand()) {
    const Tensor index = value->side == Side::Row ? edges.target() : edges.source();
    return in_shape(gather(value->tensor, index), whole_shape()).to(as);
  }
  const auto is_plain = [](const Message& part) { return node_of(part).is_operand(); };
  if (weight.defined() && (!fits_tiles(weight) || node_of(parts.front()).is_stored())) {
    if (!node_of(parts.front()).is_stored()) note_gather(kWideLinear);
    const Tensor input = node_of(parts.front()).evaluate(weight.dtype());
    return gnn::linear(input, weight, bias.defined() ? bias.to(weight.dtype()) : bias).to(as);
  }
  if (is_concatenation() && std::ranges::all_of(parts, is_plain)) {
    std::vector<Tensor> values;
    values.reserve(parts.size());
    for (const Message& part : parts) {
      const Tensor own = node_of(part).evaluate(as);
      values.push_back(own.expand(with_rows(own.shape(), whole_shape()[0])));
    }
    return cat(values, -1);
  }
  if (edges.defined() && is_chain(*this)) return map_entries(as_chain(*this, edges), as);
  return expr::evaluate(domain(), {{Side::Entry, value, whole_shape(), as}}).front();
}

MessageNode MessageNode::stored(const char* reason) const {
  if (value->reads_nodes || value->has_product) note_gather(reason);
  return stored_as(*this, dtype);
}

MessageNode MessageNode::stored_as_weights() const {
  return stored_as(*this, promote_types(dtype, DType::Float32));
}

MessageNode MessageNode::over(std::string_view op, const EdgeIndex& graph) const {
  MessageNode node = is_over(graph) ? *this : stored("a message of another graph");
  GNN_CHECK(node.rows.value_or(graph.num_edges()) == graph.num_edges() && device == graph.device(),
            op, "needs a row for each of the {} edges on {}, got {} {} on {}", graph.num_edges(),
            to_string(graph.device()), to_string(dtype), to_string(whole_shape()),
            to_string(device));
  if (node.edges.defined() && !node.is_over(graph)) node.edges = {};
  return node;
}

}  // namespace gnn::detail
