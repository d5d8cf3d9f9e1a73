#pragma once

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

struct NegativeSamplingOptions {
  /// By default, one for each edge, or for each of `sources`.
  std::optional<int64_t> num_neg_samples = {};
  /// Integers: pair i has the source sources[i], counting round and round, and a target that this
  /// source lacks. `edges.source()` gives each edge a negative of its own source.
  Tensor sources = {};
  /// Leaves out the pairs of those `sources` that are linked to every target, in place of an error.
  /// It waits for a GPU if the graph has such a source.
  bool skip_full_sources = false;
  /// Rules out the reverse of each edge too.
  bool force_undirected = false;
  /// Sources and targets are different nodes, so (i, i) is a pair like any other. That is so anyway
  /// if their counts differ.
  bool bipartite = false;
  /// Without one, it draws from the process's generator.
  std::optional<uint64_t> seed = {};
};

/// int64 [2, count], on the edges' device: pairs of a source and a target that are neither an edge
/// nor a self-loop. They are uniform, with replacement, and the same on every device. It takes no
/// longer on a dense graph, and throws if there is no such pair.
///
/// The first call keeps 4 bytes for each edge with `edges`, so pass the same EdgeIndex in each
/// step.
Tensor negative_sampling(const EdgeIndex& edges, const NegativeSamplingOptions& options = {});

}  // namespace gnn
