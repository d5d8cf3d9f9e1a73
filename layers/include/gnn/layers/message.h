#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

namespace detail {
struct MessageNode;
}

/// A value on every edge that is not computed yet, so that propagate can fuse it with the
/// aggregation. Handed to any op on tensors, it becomes a real [E, ...] tensor.
///
/// Between messages, shapes align from the edge dimension: [E] scales [E, F], and [E, H] scales
/// [E, H, F].
class Message {
 public:
  /// From a tensor with one row for each edge.
  explicit Message(const Tensor& values);
  operator Tensor() const;

  friend Message operator+(const Message& a, const Message& b);
  friend Message operator-(const Message& a, const Message& b);
  friend Message operator*(const Message& a, const Message& b);
  friend Message operator/(const Message& a, const Message& b);

 private:
  friend struct detail::MessageNode;
  explicit Message(std::shared_ptr<const detail::MessageNode> node) : node_(std::move(node)) {}

  std::shared_ptr<const detail::MessageNode> node_;
};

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

  /// The edges, turned so that messages flow from source to target.
  const EdgeIndex& index() const { return edges_; }

 private:
  EdgeIndex edges_;
};

}  // namespace gnn
