#pragma once

// The best links among all pairs. Scores are made a block at a time, with no gradient, so that
// nothing of the size sources × targets is held.

#include <gnn/sparse/edge_index.h>

#include <functional>

namespace gnn {

/// A score for every pair of a source and a target.
struct LinkScorer {
  int64_t num_sources = 0, num_targets = 0;
  /// Gives the floating scores [sources, count], on any device, of these sources (int64, on the
  /// CPU) with the `count` targets from `first`.
  std::function<Tensor(const Tensor& sources, int64_t first, int64_t count)> block = {};
  /// The most scores in a block. Lower it if each pair takes much memory, as in an MLP.
  int64_t block_size = int64_t{1} << 20;
};

/// The dot products of the rows of `sources` [n, width] and `targets` [m, width].
LinkScorer dot_product_scorer(const Tensor& sources, const Tensor& targets);

struct TopKOptions {
  /// Links that are known already, and so are not to be proposed.
  EdgeIndex exclude = {};
  /// For a graph with one type of node: a node is not proposed to itself.
  bool exclude_self = false;
  /// The sources to serve, as integers [n]. By default all.
  Tensor sources = {};
};

/// All on the CPU.
struct TopLinks {
  /// int64 [n].
  Tensor sources;
  /// int64 and fp64 [n, k], the best first, and of equal scores the lower target. A source with
  /// fewer than k candidates has -1 and minus infinity at the end.
  Tensor targets, scores;
};

/// The `k` best targets of each source. A score of minus infinity rules a pair out, and NaN is an
/// error.
TopLinks top_k_links(const LinkScorer& scorer, int64_t k, const TopKOptions& options = {});

}  // namespace gnn
