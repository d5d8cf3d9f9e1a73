// Joins, cuts and reshapes messages.

#include <gnn/ops/join.h>

#include "layers/src/message/message_node.h"

namespace gnn {
namespace {

using namespace detail;

Message concatenated_now(const std::vector<Message>& parts, const MessageNode& joined) {
  std::vector<Tensor> values;
  for (const Message& part : parts) {
    const Tensor own = node_of(part).evaluate(joined.dtype);
    values.push_back(
        node_of(part).rows ? own : own.expand(with_rows(own.shape(), joined.rows.value_or(1))));
  }
  return joined.with(expr::load(joined.rows ? Side::Entry : Side::Shared, cat(values, -1)))
      .wrapped();
}

}  // namespace

Message concat(const std::vector<Message>& messages) {
  GNN_CHECK(!messages.empty(), "concat", "needs at least one message");
  std::vector<Message> parts;
  parts.reserve(messages.size());
  for (const Message& message : messages) {
    const Message part = node_of(message).for_graph().wrapped();
    parts.push_back(part.shape().empty() ? part.unsqueeze(-1) : part);
  }
  const MessageNode first = node_of(parts.front());
  MessageNode joined = first.with(first.value);
  joined.shape.back() = 0;
  for (const Message& part : parts) {
    const MessageNode& node = node_of(part);
    GNN_CHECK(node.shape.size() == first.shape.size() &&
                  std::equal(node.shape.begin(), node.shape.end() - 1, first.shape.begin()),
              "concat", "values of shapes {} and {} may differ only in a last dimension",
              to_string(first.shape), to_string(node.shape));
    GNN_CHECK(is_floating(node.dtype), "concat", "needs floating messages, got {}",
              to_string(node.dtype));
    joined.shape.back() += node.shape.back();
    joined.join(node);
  }
  for (Message& part : parts) {
    if (joined.edges.defined()) part = node_of(part).over("concat", joined.edges).wrapped();
  }
  const auto differs = [&](const Message& part) {
    const MessageNode& node = node_of(part);
    return node.device != joined.device || (node.rows && node.rows != joined.rows);
  };
  if (!joined.can_grow() || std::ranges::any_of(parts, differs))
    return concatenated_now(parts, joined);

  std::erase_if(parts, [](const Message& part) { return part.shape().back() == 0; });
  expr::Value whole;
  std::vector<expr::Value> arguments;
  int64_t begin = 0;
  for (const Message& part : parts) {
    const int64_t length = part.shape().back();
    const expr::Value placed =
        window(arguments.emplace_back(node_of(part).value), length, joined.shape.back(), -begin);
    whole = whole.defined() ? whole + placed : placed;
    begin += length;
  }
  joined.value = named(whole, "concat", std::move(arguments));
  joined.parts = std::move(parts);
  return joined.wrapped();
}

Message Message::unsqueeze(int dim) const {
  Shape longer = shape();
  longer.insert(longer.begin() + wrap_dim("unsqueeze", dim, static_cast<int>(longer.size()) + 1),
                1);
  return reshape(longer);
}

Message Message::reshape(const Shape& new_shape) const {
  GNN_CHECK(element_count(new_shape) == node_->width() &&
                std::ranges::none_of(new_shape, [](int64_t size) { return size < 0; }),
            "reshape", "an edge's value of shape {} cannot become {}", to_string(shape()),
            to_string(new_shape));
  const MessageNode node = node_->for_graph();
  return node.with(node.value, new_shape).wrapped();
}

Message Message::slice(int64_t begin, int64_t end) const {
  GNN_CHECK(!shape().empty() && begin >= 0 && begin < end && end <= shape().back(), "slice",
            "[{}, {}) is not within the last dimension of an edge's value of shape {}", begin, end,
            to_string(shape()));
  Shape cut = shape();
  cut.back() = end - begin;
  const MessageNode node = node_->for_graph();
  if (node.can_grow())
    return node.with(window(node.value, shape().back(), end - begin, begin), cut).wrapped();
  const MessageNode stored = node.stored("an op on integers");
  const Tensor part = Tensor(stored.wrapped()).slice(-1, begin, end);
  return stored.with(expr::load(stored.value->side, part), cut).wrapped();
}

Message Message::to(DType dtype) const {
  if (dtype == node_->dtype) return *this;
  const MessageNode node = node_->for_graph();
  if (!is_floating(node.dtype) || !is_floating(dtype)) {
    return MessageNode::leaf(node.rows ? Side::Entry : Side::Shared, Tensor(*this).to(dtype))
        .wrapped();
  }
  MessageNode cast = node.with(node.value);
  cast.dtype = dtype;
  if (!cast.can_grow())
    cast.value = expr::load(node.rows ? Side::Entry : Side::Shared, node.evaluate(dtype));
  return cast.wrapped();
}

}  // namespace gnn
