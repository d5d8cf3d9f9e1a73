#pragma once

#include <gnn/ops/in_place.h>
#include <gnn/sparse/edge_index.h>

namespace gnn {

namespace detail {
struct MessageNode;
}

/// A value on every edge that is not computed yet, so that propagate can fuse it with the
/// aggregation. Handed to any op on tensors, it becomes a real [E, ...] tensor.
///
/// Between messages, shapes align from the edge dimension: [E] scales [E, F], and [E, H] scales
/// [E, H, F]. A message has the floating type of the node features in it.
class Message {
 public:
  /// From a tensor with one row for each edge.
  explicit Message(const Tensor& values);
  operator Tensor() const;

  /// Of one edge's value.
  const Shape& shape() const;

 private:
  friend struct detail::MessageNode;
  explicit Message(std::shared_ptr<const detail::MessageNode> node) : node_(std::move(node)) {}

  std::shared_ptr<const detail::MessageNode> node_;
};

Message operator+(const Message& a, const Message& b);
Message operator-(const Message& a, const Message& b);
Message operator*(const Message& a, const Message& b);
Message operator/(const Message& a, const Message& b);

Message operator+(const Message& a, double b);
Message operator*(const Message& a, double b);
Message operator/(const Message& a, double b);
Message operator-(double a, const Message& b);
Message operator/(double a, const Message& b);
inline Message operator+(double a, const Message& b) { return b + a; }
inline Message operator-(const Message& a, double b) { return a + -b; }
inline Message operator*(double a, const Message& b) { return b * a; }
inline Message operator-(const Message& a) { return a * -1; }

Message relu(const Message& x);
Message leaky_relu(const Message& x, double negative_slope = 0.01);
Message elu(const Message& x, double alpha = 1);
Message gelu(const Message& x);
Message silu(const Message& x);
Message sigmoid(const Message& x);
Message tanh(const Message& x);
Message exp(const Message& x);
Message log(const Message& x);
Message abs(const Message& x);
Message square(const Message& x);
Message sqrt(const Message& x);
inline Message rsqrt(const Message& x) { return 1 / sqrt(x); }
inline Message reciprocal(const Message& x) { return 1 / x; }

/// These store their result, which still aligns as a message does.
Message sin(const Message& x);
Message cos(const Message& x);
Message pow(const Message& x, double exponent);
Message softplus(const Message& x, double beta = 1, double threshold = 20);

/// The sum of a * b over the last dimension, in fp32: [E, H, F] gives [E, H].
Message dot(const Message& a, const Message& b);

/// Joins messages along their last dimension. One number for each edge counts as one feature.
Message concat(const std::vector<Message>& messages);

/// x Wᵀ + bias. Over sources, targets and their concatenations, it is applied once for each node.
/// Before a sum or a mean it is applied to the result. A difference is always taken first.
Message linear(const Message& x, const Tensor& weight, const Tensor& bias = {});

/// What a message function builds its message from.
class Edges {
 public:
  explicit Edges(EdgeIndex edges) : edges_(std::move(edges)) {}

  /// The row of `x` at the node that sends: PyG's x_j.
  Message source(const Tensor& x) const;
  /// The row of `x` at the node that receives: PyG's x_i.
  Message target(const Tensor& x) const;
  /// The edge's own row of `values`.
  Message edge(const Tensor& values) const;
  /// The whole of `value` on every edge. It aligns from the right, as a parameter does in PyG: [F]
  /// and [1, 1, F] both scale the features of [E, H, F].
  Message shared(const Tensor& value) const;

  /// fp32 [E, ...]: the softmax of `scores` over the edges that reach each node.
  Tensor softmax(const Message& scores) const;

  /// The edges, turned so that messages flow from source to target.
  const EdgeIndex& index() const { return edges_; }

 private:
  EdgeIndex edges_;
};

}  // namespace gnn
