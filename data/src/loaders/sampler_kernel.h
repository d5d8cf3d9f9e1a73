#pragma once

// Neighbour sampling. A thread takes one node of the frontier, or one sampled edge.
//
// How many there are of those is known on the device alone. The host gives each list `room` for the
// most that there can be, and threads past the true count do nothing.

#include <gnn/base/device.h>

#include "sparse/internal/draws.h"

namespace gnn::detail {

/// In the table of each node's number in the batch: the node has none.
inline constexpr int32_t kUnseen = INT32_MAX;

/// The nodes of one type that are seeds, or that one hop reached first.
struct Level {
  int64_t first_node, nodes;
};

/// Where the edges that one hop drew from one relation lie in their lists.
struct Span {
  int64_t begin, end;
};

/// The first of [begin, end) for which `holds` is true, as it is for all later ones.
template <class Predicate>
GNN_HOST_DEVICE int32_t first_where(int32_t begin, int32_t end, const Predicate& holds) {
  while (begin < end) {
    const int32_t middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

/// The edges that a node may draw: `count` sorted positions from `first` on, skipping some.
struct Window {
  int32_t first, count;
  const int32_t* skipped = nullptr;  ///< ascending
  int32_t skips = 0;

  /// Where an edge lies that would be at `position` if none were skipped.
  GNN_HOST_DEVICE int32_t past_skipped(int32_t position) const {
    return position + first_where(0, skips, [&](int32_t k) { return skipped[k] - k > position; });
  }
};

/// One hop along one relation.
struct Hop {
  struct Times {
    const void* of_edges;  ///< null if all edges may be seen
    const void* of_groups;
    bool are_floating;

    GNN_HOST_DEVICE bool is_later(int32_t edge, int32_t group) const {
      return are_floating ? static_cast<const double*>(of_edges)[edge] >
                                static_cast<const double*>(of_groups)[group]
                          : static_cast<const int64_t*>(of_edges)[edge] >
                                static_cast<const int64_t*>(of_groups)[group];
    }
  };

  struct OwnLink {
    const int32_t *sources, *targets;  ///< of each group's link
    bool forward, backward;
    const int32_t* by_source;

    /// The source from which `node` must draw no edge, or -1.
    GNN_HOST_DEVICE int32_t other_end(int32_t node, int32_t group) const {
      if (forward && node == targets[group]) return sources[group];
      return backward && node == sources[group] ? targets[group] : -1;
    }
  };

  const int32_t* offsets;  ///< of each node's incoming edges
  const int32_t* columns;  ///< their sources
  const int32_t* frontier;
  const Level* level;  ///< of the frontier
  int64_t room;
  int64_t fanout;  ///< negative for all
  bool replace, takes_last;
  const int32_t* groups;  ///< of the frontier; null unless the sample is disjoint
  Times times;
  OwnLink own_link;

  GNN_HOST_DEVICE Window window(int64_t i) const {
    const int32_t node = frontier[i], first = offsets[node], last = offsets[node + 1];
    if (groups == nullptr) return {first, last - first};
    const int32_t group = groups[i];
    const int32_t end =
        times.of_edges == nullptr
            ? last
            : first_where(first, last, [&](int32_t edge) { return times.is_later(edge, group); });
    const int32_t barred = own_link.other_end(node, group);
    if (barred < 0) return {first, end - first};
    const int32_t* sorted = own_link.by_source;
    const int32_t from =
        first_where(first, last, [&](int32_t k) { return columns[sorted[k]] >= barred; });
    const int32_t to = first_where(
        from, last, [&](int32_t k) { return columns[sorted[k]] > barred || sorted[k] >= end; });
    return {first, end - first - (to - from), sorted + from, to - from};
  }
};

/// Gives each seed the number of its first place. Unless `level` is null, it also copies the seeds
/// into `nodes`, as that level.
struct NumberSeedsKernel {
  const int64_t* seeds;
  int64_t count;
  int32_t* table;
  int32_t* nodes = nullptr;
  Level* level = nullptr;

  void run_cpu() const;
  void run_cuda() const;
};

/// counts[i + 1] = the edges to draw for frontier[i]. The rest of the room + 1 counts are 0.
struct CountNeighborsKernel {
  Hop hop;
  int64_t* counts;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t degree = i > 0 && i <= hop.level->nodes ? hop.window(i - 1).count : 0;
    const bool takes_all = hop.fanout < 0 || degree == 0 || (!hop.replace && degree < hop.fanout);
    counts[i] = takes_all ? degree : hop.fanout;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// From starts[i] on, writes the sorted positions of the edges drawn for frontier[i], and that
/// node's number as their target. In a disjoint sample they also get its group.
struct PickNeighborsKernel {
  /// Floyd's method looks through its earlier picks, so past this a walk over all edges is faster.
  static constexpr int64_t kMaxForFloyd = 256;

  Hop hop;
  RandomKey key;
  const int64_t* starts;
  int32_t *picked, *targets, *groups;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const auto count = static_cast<int32_t>(starts[i + 1] - starts[i]);
    if (count == 0) return;
    const Window window = hop.window(i);
    const int32_t first = window.first, degree = window.count;
    const auto target = static_cast<int32_t>(hop.level->first_node + i);
    for (int32_t k = 0; k < count; ++k) targets[starts[i] + k] = target;
    int32_t* out = picked + starts[i];
    Draws draws(key, i);
    const auto draw = [&](int32_t bound) { return static_cast<int32_t>(draws.below(bound)); };
    if (hop.replace && hop.fanout >= 0) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + draw(degree);
    } else if (count == degree || hop.takes_last) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + degree - count + k;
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
    if (groups == nullptr) return;
    for (int32_t k = 0; k < count; ++k) {
      out[k] = window.past_skipped(out[k]);
      groups[starts[i] + k] = hop.groups[i];
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Looks up each picked edge's source, and turns its sorted position into its number in the graph.
struct FollowEdgesKernel {
  const int32_t* columns;
  const int32_t* order;        ///< null if the graph's edges are sorted
  const int64_t *begin, *end;  ///< of this relation's edges in the lists
  int64_t room;
  int32_t *picked, *sources;
  Span* span;  ///< gets `begin` and `end`

  GNN_HOST_DEVICE void follow(int64_t i) const {
    sources[i] = columns[picked[i]];
    if (order != nullptr) picked[i] = order[picked[i]];
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (i == 0) *span = {*begin, *end};
    if (*begin + i < *end) follow(*begin + i);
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

/// Copies a list of nodes and one of edges into the batch, and takes the nodes out of the table
/// again.
struct CollectLevelKernel {
  struct List {
    const int32_t* from;
    int64_t* to;
  };

  int64_t node_count = 0, edge_count = 0;
  List nodes = {}, edges = {}, sources = {}, targets = {};
  int32_t* table = nullptr;  ///< null in a disjoint sample

  GNN_HOST_DEVICE void collect_node(int64_t i) const {
    nodes.to[i] = nodes.from[i];
    if (table != nullptr) table[nodes.from[i]] = kUnseen;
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
