#pragma once

// What the layers whose message is the sender's features, perhaps weighted, have in common.

#include "options.h"

namespace gnn::conv {

/// `graph.edge_attr`, if defined, holds a weight for each edge.
Tensor aggregate_neighbours(const MessagePassing& layer, const WeightedEdges& graph,
                            const Tensor& x);

/// Whether a sum over neighbours is cheaper after the product with `weight` than before it.
bool projects_first(const Features& x, const Tensor& weight);

/// aggregate_neighbours(x) Wᵀ + bias. With a sum or a mean, the narrower side crosses the edges.
Tensor project_neighbours(const MessagePassing& layer, const WeightedEdges& graph,
                          const Features& x, const Tensor& weight, const Tensor& bias);

/// neighbours(aggregate_neighbours(x.senders)) + root(x.receivers). `root` may be null, and has no
/// bias.
Tensor neighbours_and_root(const MessagePassing& layer, const WeightedEdges& graph,
                           const FeaturePair& x, const Linear& neighbours, const Linear* root);

/// `bias` may be undefined.
Tensor plus_bias(Tensor x, const Tensor& bias);

}  // namespace gnn::conv
