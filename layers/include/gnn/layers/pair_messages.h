#pragma once

#include <gnn/layers/message.h>

#include <functional>

namespace gnn {

/// What the two nodes of a pair send to each other. Both have one shape.
struct PairMessages {
  Message to_target, to_source;
};

/// The sum of the messages that reach each node, for a graph that lists each undirected pair once.
/// What the two directions share is computed once. It is fused as `propagate` is.
///
///     gnn::propagate_pairs(pairs, [&](const gnn::Edges& e) {
///       const gnn::Message weight = mlp(e.edge(lengths));
///       return gnn::PairMessages{weight * e.source(x), weight * e.target(x)};
///     });
Tensor propagate_pairs(const EdgeIndex& pairs,
                       const std::function<PairMessages(const Edges&)>& messages);

}  // namespace gnn
