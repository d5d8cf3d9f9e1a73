#pragma once

#include <cstdint>
#include <vector>

namespace gnn::detail {

inline constexpr int64_t kRowsPerTask = 1024;

struct NodePair {
  int32_t source;
  int32_t target;
};

/// The sources of each target node: ascending, distinct, and without the node itself.
struct Adjacency {
  std::vector<int64_t> row_starts;  ///< one more than there are nodes
  std::vector<int32_t> sources;

  int64_t num_nodes() const { return std::ssize(row_starts) - 1; }
};

enum class Directions : uint8_t { AsGiven, Both };

/// The ids must lie in [0, num_nodes). Takes `pairs` by value to free them as early as it can.
Adjacency build_adjacency(std::vector<NodePair> pairs, int64_t num_nodes, Directions directions);

}  // namespace gnn::detail
