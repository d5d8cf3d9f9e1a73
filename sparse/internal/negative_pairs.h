#pragma once

#include <gnn/sparse/edge_index.h>

#include "sparse/internal/draws.h"

namespace gnn::detail {

/// The pairs of a source and a target that none of some graphs links. Threads may share it.
class NegativePairs {
 public:
  /// The graphs have the same nodes, and the first gives the device. Unless they are `bipartite`,
  /// a node is no pair with itself.
  NegativePairs(const std::vector<EdgeIndex>& known, bool bipartite);

  /// Throws if there is no pair.
  void require_any(std::string_view op) const;

  struct Drawn {
    /// int64 [2, count], less those of sources that are linked to every target.
    Tensor pairs;
    /// Which of the `count` those are; undefined if they are all.
    Tensor kept = {};

    /// For each pair, the link that it was drawn for, counting round and round.
    Tensor links(int64_t count) const;
  };

  /// Uniform, with replacement. Given int64 `sources` that are in range, pair i has the source
  /// sources[i], counting round and round.
  Drawn draw(std::string_view op, int64_t count, const RandomKey& key,
             const Tensor& sources = {}) const;

 private:
  int64_t sources_, targets_;
  /// int64 [sources + 1]: where each source's excluded targets start.
  Tensor starts_;
  /// int32: for each of those, in ascending order, how many free targets lie below it.
  Tensor free_below_;
  /// The free targets of one source.
  int64_t fewest_free_, most_free_ = 0;
};

}  // namespace gnn::detail
