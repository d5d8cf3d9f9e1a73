#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn::detail {

/// The pairs of two different nodes that are neither an edge nor a link. Where the graph is
/// undirected, a link's reverse is left out too. It lives on the host, and threads may share it.
class NegativePairs {
 public:
  NegativePairs(const char* op, const EdgeIndex& edges, const EdgeIndex& links);

  /// int64 [2, count], on the CPU: uniform, with replacement. It takes no longer on a dense graph.
  Tensor draw(int64_t count, uint64_t seed) const;

 private:
  const char* op_;
  int64_t nodes_;
  /// The targets that are ruled out for each source: from its start, ascending, each once.
  std::vector<int32_t> excluded_;
  std::vector<int64_t> starts_;
  /// The number of negative pairs with a lower source, for each node and one more.
  std::vector<int64_t> pairs_before_;
};

}  // namespace gnn::detail
