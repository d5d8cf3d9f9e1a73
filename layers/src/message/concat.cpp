#include <gnn/ops/join.h>

#include "gnn/internal/ops/copy.h"
#include "layers/src/message/message_node.h"

namespace gnn {
namespace {

using namespace detail;

Message with_features(const Message& message) {
  if (!message.shape().empty()) return message;
  MessageNode node = node_of(message).stored_as_weights();
  node.steps[0].operand.tensor = node.operand().tensor.unsqueeze(-1);
  node.shape = {1};
  return node.wrapped();
}

}  // namespace

Message concat(const std::vector<Message>& messages) {
  GNN_CHECK(!messages.empty(), "concat", "needs at least one message");
  std::vector<Message> parts;
  std::ranges::transform(messages, std::back_inserter(parts), with_features);
  const MessageNode& first = node_of(parts.front());
  MessageNode joined{
      .shape = first.shape, .dtype = first.dtype, .has_node_type = first.has_node_type};
  int64_t length = 0;
  int64_t rows = 1;
  for (const Message& part : parts) {
    const MessageNode& node = node_of(part);
    GNN_CHECK(node.shape.size() == first.shape.size() &&
                  std::equal(node.shape.begin(), node.shape.end() - 1, first.shape.begin()),
              "concat", "values of shapes {} and {} may differ only in a last dimension",
              to_string(first.shape), to_string(node.shape));
    GNN_CHECK(is_floating(node.dtype), "concat", "needs floating messages, got {}",
              to_string(node.dtype));
    length += node.shape.back();
    joined.join_type(node);
    if (!joined.is_lazy()) joined.edges = node.edges;
    if (node.is_operand() && node.operand().side == Side::Entry)
      rows = node.operand().tensor.size(0);
  }
  joined.shape.back() = length;

  if (joined.is_lazy()) {
    for (const Message& part : parts) {
      joined.parts.push_back(node_of(part).over("concat", joined.edges).wrapped());
    }
    return joined.wrapped();
  }
  std::vector<Tensor> values;
  Side side = Side::Shared;
  for (const Message& part : parts) {
    const Tensor own = node_of(part).evaluate(joined.dtype);
    const Side own_side = node_of(part).operand().side;
    values.push_back(own_side == Side::Shared ? own.expand(with_rows(own.shape(), rows)) : own);
    side = std::min(side, own_side);
  }
  joined.steps = {{Opcode::Load, {side, cat(values, -1)}}};
  return joined.wrapped();
}

}  // namespace gnn
