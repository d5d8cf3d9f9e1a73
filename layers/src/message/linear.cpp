// A Linear over a message runs for each node, or after the aggregation, where it can. It is never
// spread over a sum: W a - W b would lose all that is small in a - b, and so would its gradient.

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>

#include <numeric>
#include <span>

#include "layers/src/message/message_node.h"

namespace gnn {
namespace {

using namespace detail;

struct Multiple {
  ExpressionOperand operand;
  double factor;
};

// The message as one operand times a number, if it is that.
std::optional<Multiple> as_multiple(const MessageNode& node) {
  if (!node.is_chain()) return std::nullopt;
  Multiple multiple{node.operand(), 1};
  for (const auto& [opcode, operand] : std::span(node.steps).subspan(1)) {
    if (operand.tensor.defined() || (opcode != Opcode::Multiply && opcode != Opcode::Divide))
      return {};
    multiple.factor *= opcode == Opcode::Multiply ? operand.constant : 1 / operand.constant;
  }
  return multiple;
}

// Edge values may be of another floating type than the node features and the weight.
Tensor product(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const bool casts = x.is_floating() && autocast_type(x.dtype()) != autocast_type(weight.dtype());
  return linear(casts ? x.to(weight.dtype()) : x, weight, bias);
}

/// Collects the columns of a weight that meet each tensor, so that each is multiplied once.
class SplitLinear {
 public:
  SplitLinear(const std::vector<Message>& parts, const Tensor& weight) {
    int64_t begin = 0;
    for (const Message& message : parts) {
      const MessageNode& part = node_of(message);
      const Tensor columns = weight.slice(1, begin, begin + part.shape.back());
      begin += part.shape.back();
      const std::optional<Multiple> multiple = as_multiple(part);
      const auto [operand, factor] = multiple ? *multiple : Multiple{part.stored().operand(), 1};
      add(operand, factor == 1 ? columns : columns * factor);
    }
  }

  Message sum(const EdgeIndex& edges, Tensor bias, DType dtype) const {
    std::vector<Message> parts;
    for (const Side side : {Side::Column, Side::Row, Side::Entry, Side::Shared}) {
      Tensor values;
      for (const auto& [operand, weight] : products_) {
        if (operand.side != side) continue;
        const Tensor own = product(operand.tensor, weight, std::exchange(bias, {}));
        values = values.defined() ? values + own : own;
      }
      if (!values.defined()) continue;
      MessageNode part = MessageNode::leaf({side, values}, edges);
      part.dtype = dtype;
      parts.push_back(part.wrapped());
    }
    return std::accumulate(parts.begin() + 1, parts.end(), parts.front());
  }

 private:
  void add(const ExpressionOperand& operand, const Tensor& columns) {
    for (auto& [known, weight] : products_) {
      if (known.side != operand.side ||
          &TensorImpl::of(known.tensor) != &TensorImpl::of(operand.tensor)) {
        continue;
      }
      weight += columns;
      return;
    }
    products_.emplace_back(operand, columns);
  }

  std::vector<std::pair<ExpressionOperand, Tensor>> products_;
};

MessageNode deferred_linear(const Message& x, const Tensor& weight, const Tensor& bias) {
  const MessageNode& input = node_of(x);
  Shape shape = input.shape;
  shape.back() = weight.size(0);
  return {.edges = input.edges,
          .shape = shape,
          .dtype = autocast_type(input.dtype),
          .has_node_type = input.has_node_type,
          .parts = {x},
          .weight = weight,
          .bias = bias};
}

}  // namespace

Message linear(const Message& x, const Tensor& weight, const Tensor& bias) {
  const MessageNode& node = node_of(x);
  GNN_CHECK(weight.dim() == 2 && !node.shape.empty() && node.shape.back() == weight.size(1),
            "linear", "a message of shape {} must end in as many features as {} has columns",
            to_string(node.shape), describe(weight));
  const DType dtype = autocast_type(weight.dtype());
  GNN_CHECK(!node.has_node_type || autocast_type(node.dtype) == dtype, "linear",
            "the node features are {} and the weight is {}; cast one, or turn autocast on",
            to_string(node.dtype), to_string(weight.dtype()));
  if (!node.is_lazy()) {
    MessageNode result = MessageNode::leaf({node.operand().side, product(x, weight, bias)});
    result.has_node_type = node.has_node_type;
    return result.wrapped();
  }
  const bool is_concatenation = !node.is_chain() && !node.weight.defined();
  if (!is_concatenation && !as_multiple(node)) return deferred_linear(x, weight, bias).wrapped();
  return SplitLinear(is_concatenation ? node.parts : std::vector{x}, weight)
      .sum(node.edges, bias, dtype);
}

}  // namespace gnn
