#pragma once

#include <gnn/ops/in_place.h>
#include <gnn/sparse/edge_index.h>

#include <optional>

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
  DType dtype() const;

  /// Shapes and dimensions are those of one edge's value: `unsqueeze(0)` makes [E, F] into [E, 1,
  /// F].
  Message unsqueeze(int dim) const;
  Message reshape(const Shape& shape) const;
  /// A part of the last dimension.
  Message slice(int64_t begin, int64_t end) const;
  /// The sum along a dimension of one edge's value: `sum(0)` makes [E, 3, F] into [E, F].
  Message sum(int dim) const;
  /// As the op on tensors. Either bound may be `{}`.
  Message clamp(std::optional<double> min, std::optional<double> max = {}) const;
  /// Sets the type of the result. Within a fused message, only a Linear's input and its
  /// products for each node may be rounded to a half type.
  Message to(DType dtype) const;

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
Message sin(const Message& x);
Message cos(const Message& x);
Message pow(const Message& x, double exponent);
Message softplus(const Message& x, double beta = 1, double threshold = 20);

/// The sum of a * b over the last dimension, in fp32: [E, H, F] gives [E, H].
Message dot(const Message& a, const Message& b);

/// The length of each vector along the last dimension, in fp32. Where it is 0, so is its gradient.
Message vector_norm(const Message& x);

/// Joins messages along their last dimension. One number for each edge counts as one feature.
Message concat(const std::vector<Message>& messages);

/// x Wᵀ + bias. Over sources, targets and their concatenations, it is applied once for each node.
/// Before a sum or a mean it is applied to the result. Otherwise it runs on tiles of edges. A
/// difference is always taken first.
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
