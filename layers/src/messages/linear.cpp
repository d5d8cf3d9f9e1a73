// A Linear over a message runs for each node, or after the aggregation, where it can.

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>

#include <numeric>

#include "gnn/src/ops/copy.h"
#include "layers/src/messages/message_node.h"

namespace gnn {
namespace {

using namespace detail;

struct Multiple {
  Term term;
  float factor;
};

// The message as a sum of multiples of whole terms; nothing if it is not one.
std::vector<Multiple> as_multiples(const MessageNode& node) {
  std::vector<Multiple> multiples;
  const auto scale = [&](float factor) {
    for (Multiple& multiple : multiples) multiple.factor *= factor;
  };
  for (const auto& [rule, term] : node.steps) {
    if (!term.tensor.defined() && (rule == Rule::Multiply || rule == Rule::Divide)) {
      scale(rule == Rule::Multiply ? term.constant : 1 / term.constant);
    } else if (rule <= Rule::SubtractFrom && MessageNode::leaf(term).shape == node.shape) {
      if (rule == Rule::SubtractFrom) scale(-1);
      multiples.push_back({term, rule == Rule::Subtract ? -1.0F : 1.0F});
    } else {
      return {};
    }
  }
  return multiples;
}

bool is_difference(const Message& message) {
  const std::vector<Multiple> multiples = as_multiples(node_of(message));
  const auto is_negative = [](const Multiple& multiple) { return multiple.factor < 0; };
  return std::ranges::any_of(multiples, is_negative) &&
         !std::ranges::all_of(multiples, is_negative);
}

// Edge values may be of another floating type than the node features and the weight.
Tensor product(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const bool casts = !precision_settings().autocast && x.is_floating();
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
      const std::vector<Multiple> multiples = as_multiples(part);
      if (multiples.empty()) add(part.stored().term(), columns);
      for (const auto& [term, factor] : multiples)
        add(term, factor == 1 ? columns : columns * factor);
    }
  }

  Message sum(const EdgeIndex& edges, Tensor bias, DType dtype) const {
    std::vector<Message> parts;
    for (const Side side : {Side::Column, Side::Row, Side::Entry, Side::Shared}) {
      Tensor values;
      for (const auto& [term, weight] : products_) {
        if (term.side != side) continue;
        const Tensor own = product(term.tensor, weight, std::exchange(bias, {}));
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
  void add(const Term& term, const Tensor& columns) {
    for (auto& [known, weight] : products_) {
      if (known.side != term.side ||
          &TensorImpl::of(known.tensor) != &TensorImpl::of(term.tensor)) {
        continue;
      }
      weight += columns;
      return;
    }
    products_.emplace_back(term, columns);
  }

  std::vector<std::pair<Term, Tensor>> products_;
};

MessageNode deferred_linear(const Message& x, const Tensor& weight, const Tensor& bias) {
  const MessageNode& input = node_of(x);
  Shape shape = input.shape;
  shape.back() = weight.size(0);
  return {.edges = input.edges,
          .shape = shape,
          .dtype = precision_settings().autocast.value_or(input.dtype),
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
  const std::optional<DType> autocast = precision_settings().autocast;
  GNN_CHECK(autocast || !node.has_node_type || node.dtype == weight.dtype(), "linear",
            "the node features are {} and the weight is {}; cast one, or turn autocast on",
            to_string(node.dtype), to_string(weight.dtype()));
  if (!node.is_lazy()) {
    MessageNode result = MessageNode::leaf({node.term().side, product(x, weight, bias)});
    result.has_node_type = node.has_node_type;
    return result.wrapped();
  }
  const bool is_concatenation = !node.is_chain() && !node.weight.defined();
  if (!is_concatenation && as_multiples(node).empty()) {
    return deferred_linear(x, weight, bias).wrapped();
  }

  const std::vector<Message> parts = is_concatenation ? node.parts : std::vector{x};
  // W a - W b keeps what is small in a - b only if neither product is rounded to half.
  const bool cancels = std::ranges::any_of(parts, is_difference);
  const auto exact = [&](const Tensor& t) { return cancels && t.defined() ? widened(t) : t; };
  const SplitLinear split(parts, exact(weight));
  const PrecisionGuard precision(cancels ? PrecisionSettings() : precision_settings());
  return split.sum(node.edges, exact(bias), autocast.value_or(weight.dtype()));
}

}  // namespace gnn
