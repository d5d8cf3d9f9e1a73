// Arithmetic on messages grows their expression graph.

#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/indexing/gather.h"
#include "layers/internal/row_messages.h"
#include "layers/src/message/chain.h"
#include "layers/src/message/on_parts.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;

Shape aligned_shape(const MessageNode& a, const MessageNode& b) {
  Shape left = a.shape;
  Shape right = b.shape;
  left.resize(std::max(left.size(), right.size()), 1);
  right.resize(left.size(), 1);
  const std::optional<Shape> both = broadcast_shapes(left, right);
  GNN_CHECK(both, "Message",
            "values of shapes {} and {} for each edge do not match; they align from the left",
            to_string(a.shape), to_string(b.shape));
  return *both;
}

// A shared value aligns from the right, and its leading sizes of 1 stand for the edges.
MessageNode aligned_to(const MessageNode& node, const Shape& other) {
  if (node.rows || node.shape.empty()) return node;
  Shape own = node.shape;
  while (own.size() > other.size() && own.front() == 1) own.erase(own.begin());
  if (own.size() < other.size()) own.insert(own.begin(), other.size() - own.size(), 1);
  const bool repeats = own.size() == other.size() && node.width() > 1;
  const Shape shape = repeats ? broadcast_shapes(own, other).value_or(own) : own;
  if (shape == node.shape) return node;
  const Tensor row = node.value->tensor.reshape(own).expand(shape).unsqueeze(0).contiguous();
  return node.with(expr::load(Side::Shared, row), shape);
}

expr::Value repeated_to(const MessageNode& node, const Shape& shape) {
  expr::Value value = node.value;
  for (int64_t d = std::ssize(shape) - 1, inner = 1; d >= 0;) {
    int64_t count = 1;
    for (; d >= 0 && (d >= std::ssize(node.shape) || node.shape[d] == 1); --d) count *= shape[d];
    value = repeat(value, count, inner);
    inner *= count * (d >= 0 ? shape[d] : 1);
    --d;
  }
  return value;
}

template <class Function>
MessageNode computed_now(const MessageNode& a, const MessageNode& b, const Function& function) {
  const int dims = static_cast<int>(aligned_shape(a, b).size()) + 1;
  const auto rows_of = [dims](const MessageNode& node) {
    const MessageNode stored = node.stored("an op with integers or a mask");
    return as_column(stored.evaluate(stored.value->tensor.dtype()), dims);
  };
  const Tensor left = rows_of(a), right = rows_of(b);
  MessageNode result =
      MessageNode::leaf(a.rows || b.rows ? Side::Entry : Side::Shared, function(left, right));
  if (a.has_node_type || b.has_node_type) {
    result.dtype = a.dtype;
    result.has_node_type = a.has_node_type;
    result.join(b);
  }
  return result;
}

/// `function` takes two expr::Values, or two tensors.
template <class Function>
Message combined(const Message& left, const Message& right, const Function& function) {
  MessageNode a = aligned_to(node_of(left).for_graph(), right.shape());
  MessageNode b = aligned_to(node_of(right).for_graph(), a.shape);
  const Shape shape = aligned_shape(a, b);
  if (const EdgeIndex edges = a.edges.defined() ? a.edges : b.edges; edges.defined()) {
    a = a.over("Message", edges);
    b = b.over("Message", edges);
  }
  const bool match = is_floating(a.dtype) && is_floating(b.dtype) && a.device == b.device &&
                     (!a.rows || !b.rows || a.rows == b.rows) && element_count(shape) > 0;
  if (!match || (!a.can_grow() && !b.can_grow())) return computed_now(a, b, function).wrapped();
  MessageNode result = a.with(function(repeated_to(a, shape), repeated_to(b, shape)), shape);
  result.join(b);
  return result.wrapped();
}

// The operands of target · source, if the product is just that.
std::optional<std::pair<Tensor, Tensor>> as_endpoints(const MessageNode& a, const MessageNode& b) {
  const auto is_whole = [](const MessageNode& node, Side side) {
    return node.is_operand() && node.value->side == side &&
           with_rows(node.value->tensor.shape(), 0) == with_rows(node.whole_shape(), 0);
  };
  if (a.shape != b.shape || !a.edges.defined() || !b.is_over(a.edges)) return {};
  if (is_whole(a, Side::Row) && is_whole(b, Side::Column))
    return std::pair(a.value->tensor, b.value->tensor);
  if (is_whole(b, Side::Row) && is_whole(a, Side::Column))
    return std::pair(b.value->tensor, a.value->tensor);
  return {};
}

/// As a weight: in the accumulator's type, which then yields to that of any node features.
MessageNode summed_along_last(const MessageNode& node) {
  if (!node.can_grow()) {
    return MessageNode::leaf(node.rows ? Side::Entry : Side::Shared,
                             sum(upcast(Tensor(node.wrapped())), -1));
  }
  MessageNode total = node.with(sum(node.value, node.shape.back()),
                                Shape(node.shape.begin(), node.shape.end() - 1));
  total.dtype = accumulator_of(node.dtype);
  total.has_node_type = false;
  return total;
}

}  // namespace

Message operator+(const Message& a, const Message& b) { return combined(a, b, std::plus()); }
Message operator-(const Message& a, const Message& b) { return combined(a, b, std::minus()); }
Message operator*(const Message& a, const Message& b) { return combined(a, b, std::multiplies()); }
Message operator/(const Message& a, const Message& b) { return combined(a, b, std::divides()); }

#define GNN_OF_MESSAGE(message, expression) \
  return transformed(message, [&](const auto& v) { return expression; })

Message operator+(const Message& a, double b) { GNN_OF_MESSAGE(a, v + b); }
Message operator*(const Message& a, double b) { GNN_OF_MESSAGE(a, v * b); }
Message operator/(const Message& a, double b) { GNN_OF_MESSAGE(a, v / b); }
Message operator-(double a, const Message& b) { GNN_OF_MESSAGE(b, a - v); }
Message operator/(double a, const Message& b) { GNN_OF_MESSAGE(b, a / v); }

Message leaky_relu(const Message& x, double negative_slope) {
  GNN_OF_MESSAGE(x, leaky_relu(v, negative_slope));
}
Message elu(const Message& x, double alpha) { GNN_OF_MESSAGE(x, elu(v, alpha)); }
Message pow(const Message& x, double exponent) { GNN_OF_MESSAGE(x, pow(v, exponent)); }
Message softplus(const Message& x, double beta, double threshold) {
  GNN_OF_MESSAGE(x, softplus(v, beta, threshold));
}
Message relu(const Message& x) { GNN_OF_MESSAGE(x, relu(v)); }
Message gelu(const Message& x) { GNN_OF_MESSAGE(x, gelu(v)); }
Message silu(const Message& x) { GNN_OF_MESSAGE(x, silu(v)); }
Message sigmoid(const Message& x) { GNN_OF_MESSAGE(x, sigmoid(v)); }
Message tanh(const Message& x) { GNN_OF_MESSAGE(x, tanh(v)); }
Message exp(const Message& x) { GNN_OF_MESSAGE(x, exp(v)); }
Message log(const Message& x) { GNN_OF_MESSAGE(x, log(v)); }
Message abs(const Message& x) { GNN_OF_MESSAGE(x, abs(v)); }
Message square(const Message& x) { GNN_OF_MESSAGE(x, square(v)); }
Message sqrt(const Message& x) { GNN_OF_MESSAGE(x, sqrt(v)); }
Message sin(const Message& x) { GNN_OF_MESSAGE(x, sin(v)); }
Message cos(const Message& x) { GNN_OF_MESSAGE(x, cos(v)); }

#undef GNN_OF_MESSAGE

Message detail::sum_of_features(const Message& x) {
  return summed_along_last(node_of(x).for_graph()).wrapped();
}

Message dot(const Message& a, const Message& b) {
  const MessageNode product = node_of(a * b);
  GNN_CHECK(!product.shape.empty(), "dot", "the messages have no feature dimension");
  if (!product.can_grow() || !product.value->reads_nodes || !is_chain(product) ||
      is_on_parts(product))
    return summed_along_last(product).wrapped();
  const auto endpoints = as_endpoints(node_of(a), node_of(b));
  const Expression products = as_chain(product, product.edges);
  const Tensor sums =
      endpoints ? sddmm(product.edges.adjacency(), endpoints->first, endpoints->second,
                        products.accumulator(), static_cast<int>(product.shape.size()) - 1)
                : map_entries(products, products.accumulator(), 1);
  return MessageNode::leaf(Side::Entry, sums, product.edges).wrapped();
}

Message vector_norm(const Message& x) {
  GNN_CHECK(!x.shape().empty(), "vector_norm", "the message has no feature dimension");
  const Message squares =
      summed_along_last(node_of(square(x.to(accumulator_of(x.dtype()))))).wrapped();
  const MessageNode& node = node_of(squares);
  // The root's derivative is infinite at 0, so it never gets there.
  if (!node.can_grow()) {
    const Tensor all = squares, is_zero = all == 0;
    return node.with(expr::load(node.value->side, where(is_zero, 0, sqrt(where(is_zero, 1, all)))))
        .wrapped();
  }
  const expr::Value root = where(node.value, sqrt(where(node.value, node.value, 1)), 0);
  return node.with(named(root, "vector_norm", {node_of(x).value})).wrapped();
}

}  // namespace gnn
