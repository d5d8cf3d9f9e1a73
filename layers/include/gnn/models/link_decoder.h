#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

namespace gnn {

/// Pairs of nodes to score: a graph's edges, or an integer [2, E] tensor such as edge_label_index.
struct NodePairs {
  NodePairs(const EdgeIndex& edges);
  NodePairs(const Tensor& pairs);

  Tensor source, target;

 private:
  friend Tensor pair_dot(const Tensor&, const Tensor&, const NodePairs&);
  /// If they came from a graph, whose sorted forms are then used again.
  EdgeIndex edges_;
};

/// [E]: the dot product of sources[i] and targets[j] for each pair (i, j), in fp32 or float64. It
/// stores no row for a pair.
Tensor pair_dot(const Tensor& sources, const Tensor& targets, const NodePairs& pairs);

/// Scores a pair of nodes by  z_i · z_j,  or by the sigmoid of that.
class InnerProductDecoder : public Module, public Callable<InnerProductDecoder> {
 public:
  Tensor forward(const Tensor& z, const NodePairs& pairs, bool sigmoid = true) const;
  /// [N, N].
  Tensor forward_all(const Tensor& z, bool sigmoid = true) const;
};

/// The binary cross-entropy of links plus that of non-links, each a mean over its logits. A side
/// with no pair adds 0.
Tensor link_loss(const Tensor& positive_logits, const Tensor& negative_logits);

}  // namespace gnn
