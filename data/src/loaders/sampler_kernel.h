#pragma once

// Neighbour sampling. A thread takes one node of the frontier, or one sampled edge.
//
// How many there are of those is known on the device alone. The host gives each list `room` for the
// most that there can be, and threads past the true count do nothing.

#include <gnn/base/device.h>

#include "data/internal/draws.h"

namespace gnn::detail {

/// In the table of each node's number in the batch: the node has none.
inline constexpr int32_t kUnseen = INT32_MAX;

/// The seeds, or the nodes that one hop reached first.
struct Level {
  int64_t first_node, nodes;
  int64_t edges;  ///< that the hop drew
};

struct Hop {
  const int32_t* offsets;  ///< of each node's incoming edges
  const int32_t* frontier;
  const Level* level;  ///< of the frontier
  int64_t room;
  int64_t fanout;  ///< negative for all
  bool replace;

  GNN_HOST_DEVICE int32_t first_edge(int64_t i) const { return offsets[frontier[i]]; }
  GNN_HOST_DEVICE int32_t degree(int64_t i) const {
    return offsets[frontier[i] + 1] - first_edge(i);
  }
};

/// Gives each seed the number of its first place, and copies the seeds into `nodes`.
struct NumberSeedsKernel {
  const int64_t* seeds;
  int64_t count;
  int32_t* table;
  int32_t* nodes;
  Level* level;

  void run_cpu() const;
  void run_cuda() const;
};

/// counts[i + 1] = the edges to draw for frontier[i]. The rest of the room + 1 counts are 0.
struct CountNeighborsKernel {
  Hop hop;
  int64_t* counts;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t degree = i > 0 && i <= hop.level->nodes ? hop.degree(i - 1) : 0;
    const bool takes_all = hop.fanout < 0 || degree == 0 || (!hop.replace && degree < hop.fanout);
    counts[i] = takes_all ? degree : hop.fanout;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// From starts[i] on, writes the sorted positions of the edges drawn for frontier[i], and that
/// node's number as their target.
struct PickNeighborsKernel {
  /// Floyd's method looks through its earlier picks, so past this a walk over all edges is faster.
  static constexpr int64_t kMaxForFloyd = 256;

  Hop hop;
  RandomKey key;
  const int64_t* starts;
  int32_t *picked, *targets;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const auto count = static_cast<int32_t>(starts[i + 1] - starts[i]);
    if (count == 0) return;
    const int32_t first = hop.first_edge(i);
    const int32_t degree = hop.degree(i);
    const auto target = static_cast<int32_t>(hop.level->first_node + i);
    for (int32_t k = 0; k < count; ++k) targets[starts[i] + k] = target;
    int32_t* out = picked + starts[i];
    Draws draws(key, i);
    const auto draw = [&](int32_t bound) { return static_cast<int32_t>(draws.below(bound)); };
    if (hop.replace && hop.fanout >= 0) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + draw(degree);
    } else if (count == degree) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + k;
    } else if (count <= kMaxForFloyd) {
      for (int32_t k = 0; k < count; ++k) {
        const int32_t newest = degree - count + k;
        const int32_t drawn = first + draw(newest + 1);
        int repeats = 0;
        for (int32_t earlier = 0; earlier < k; ++earlier) repeats += out[earlier] == drawn ? 1 : 0;
        out[k] = repeats > 0 ? first + newest : drawn;
      }
    } else {
      for (int32_t edge = 0, k = 0; k < count; ++edge) {
        if (draw(degree - edge) < count - k) out[k++] = first + edge;
      }
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Looks up each picked edge's source, and turns its sorted position into its number in the graph.
struct FollowEdgesKernel {
  const int32_t* columns;
  const int32_t* order;  ///< null if the graph's edges are sorted
  const int64_t* count;
  int64_t room;
  int32_t *picked, *sources;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (i >= *count) return;
    sources[i] = columns[picked[i]];
    if (order != nullptr) picked[i] = order[picked[i]];
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Numbers the `nodes` that the table lacks, in the order in which they first come, as the level
/// after `before`. It lists them in `new_nodes`, and writes the number of each of `nodes`.
struct NumberNodesKernel {
  Device device;
  const int32_t* nodes;
  const int64_t* count;  ///< null if they fill the room
  int64_t room;
  const Level* before;  ///< null for the first level
  int32_t* table;
  int32_t *numbers, *new_nodes;
  Level* level;
  int64_t* ranks;  ///< GPU only: scratch

  GNN_HOST_DEVICE int64_t size() const { return count != nullptr ? *count : room; }
  GNN_HOST_DEVICE int32_t first() const {
    return before != nullptr ? static_cast<int32_t>(before->first_node + before->nodes) : 0;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Copies one level into the batch, and takes its nodes out of the table again.
struct CollectLevelKernel {
  struct List {
    const int32_t* from;
    int64_t* to;
  };

  int64_t node_count, edge_count;
  List nodes, edges, sources, targets;
  int32_t* table;

  GNN_HOST_DEVICE void collect_node(int64_t i) const {
    nodes.to[i] = nodes.from[i];
    table[nodes.from[i]] = kUnseen;
  }

  GNN_HOST_DEVICE void collect_edge(int64_t i) const {
    edges.to[i] = edges.from[i];
    sources.to[i] = sources.from[i];
    targets.to[i] = targets.from[i];
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (i < node_count) collect_node(i);
    if (i < edge_count) collect_edge(i);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
