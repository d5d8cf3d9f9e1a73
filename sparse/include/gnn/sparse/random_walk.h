#pragma once

// Walks from sources to targets. They run on the edges' device, and are the same on every device.
// An edge that is given twice is taken twice as often.

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

struct RandomWalkOptions {
  /// node2vec's bias. A step back to the previous node weighs 1 / p, one to a neighbour of that
  /// node 1, and any other 1 / q.
  double p = 1, q = 1;
  /// Without one, it draws from the process's generator.
  std::optional<uint64_t> seed = {};
};

/// int64 [starts, walk_length + 1]: each node of `start`, and the nodes after each step from it. A
/// walk stays at a node that no edge leaves.
Tensor random_walk(const EdgeIndex& edges, const Tensor& start, int64_t walk_length,
                   const RandomWalkOptions& options = {});

/// int64: the target of a random edge of each of `sources`, in a graph that may be bipartite. A
/// source with no edge gives -1, and so does -1, so that steps along a metapath can be chained.
Tensor random_step(const EdgeIndex& edges, const Tensor& sources,
                   std::optional<uint64_t> seed = {});

}  // namespace gnn
