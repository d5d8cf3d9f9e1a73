#pragma once

#include "gnn/internal/indexing/index_kernel.h"
#include "sparse/internal/draws.h"

namespace gnn::detail {

/// The targets of each source.
struct OutEdges {
  const int32_t *offsets, *targets;

  /// -1 if no edge leaves the node.
  GNN_HOST_DEVICE int64_t draw(int64_t node, Draws& draws) const {
    const int32_t degree = offsets[node + 1] - offsets[node];
    return degree > 0 ? targets[offsets[node] + draws.below(degree)] : -1;
  }

  /// The targets must ascend.
  GNN_HOST_DEVICE bool has(int64_t source, int64_t target) const {
    const int64_t after = first_above(targets, offsets[source], offsets[source + 1], target);
    return after > offsets[source] && targets[after - 1] == target;
  }
};

struct RandomStepKernel {
  OutEdges edges;
  const int64_t* shifted_sources;  ///< each plus 1, so that 0 stands for none
  RandomKey key;
  int64_t count;
  int64_t* out;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    Draws draws(key.resolved(), i);
    out[i] = shifted_sources[i] > 0 ? edges.draw(shifted_sources[i] - 1, draws) : -1;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// A thread takes one walk.
struct RandomWalkKernel {
  /// The largest of node2vec's three weights. They are integers, so that all devices agree.
  static constexpr int64_t kFullWeight = int64_t{1} << 31;

  OutEdges edges;
  OutEdges sorted;  ///< null for an unbiased walk
  int64_t back, near, far;
  const int64_t* starts;
  RandomKey key;
  int64_t count, length;
  int64_t* out;

  GNN_HOST_DEVICE int64_t weight(int64_t previous, int64_t next) const {
    if (next == previous) return back;
    return near == far || sorted.has(previous, next) ? near : far;
  }

  /// Rejection is quick unless all edges weigh little. Once it has cost as much as a pass over the
  /// node's edges, such a pass decides, with the same odds.
  GNN_HOST_DEVICE int64_t biased_step(int64_t previous, int64_t node, Draws& draws) const {
    const int32_t begin = edges.offsets[node], end = edges.offsets[node + 1];
    if (end - begin <= 1) return edges.draw(node, draws);
    for (int32_t attempt = begin; attempt < end; ++attempt) {
      const int64_t next = edges.draw(node, draws);
      if (draws.word() % kFullWeight < weight(previous, next)) return next;
    }
    int64_t total = 0;
    for (int32_t e = begin; e < end; ++e) total += weight(previous, edges.targets[e]);
    auto left = static_cast<int64_t>(draws.seed() % total);
    for (int32_t e = begin; e < end - 1; ++e) {
      left -= weight(previous, edges.targets[e]);
      if (left < 0) return edges.targets[e];
    }
    return edges.targets[end - 1];
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    Draws draws(key.resolved(), i);
    int64_t* walk = out + i * (length + 1);
    walk[0] = starts[i];
    for (int64_t step = 0; step < length; ++step) {
      const int64_t next = step > 0 && sorted.offsets != nullptr
                               ? biased_step(walk[step - 1], walk[step], draws)
                               : edges.draw(walk[step], draws);
      walk[step + 1] = next < 0 ? walk[step] : next;
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
