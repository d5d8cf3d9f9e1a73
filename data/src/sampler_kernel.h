#pragma once

// One hop of neighbour sampling. A thread takes one node of the frontier, or one sampled edge.

#include "data/src/draws.h"

namespace gnn::detail {

struct Hop {
  const int32_t* offsets;  ///< of each node's incoming edges
  const int64_t* frontier;
  int64_t nodes;
  int64_t fanout;  ///< negative for all
  bool replace;

  GNN_HOST_DEVICE int64_t first_edge(int64_t i) const { return offsets[frontier[i]]; }
  GNN_HOST_DEVICE int64_t degree(int64_t i) const {
    return offsets[frontier[i] + 1] - first_edge(i);
  }
};

struct CountNeighborsKernel {
  Hop hop;
  int64_t* counts;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t degree = hop.degree(i);
    const bool takes_all = hop.fanout < 0 || degree == 0 || (!hop.replace && degree < hop.fanout);
    counts[i] = takes_all ? degree : hop.fanout;
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Writes the sorted positions of the edges drawn for frontier[i], from picked[starts[i]] on.
struct PickNeighborsKernel {
  /// Floyd's method looks through its earlier picks, so past this a walk over all edges is faster.
  static constexpr int64_t kMostForFloyd = 256;

  Hop hop;
  RandomKey key;
  const int64_t* starts;
  int32_t* picked;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const auto first = static_cast<int32_t>(hop.first_edge(i));
    const auto degree = static_cast<int32_t>(hop.degree(i));
    const auto count = static_cast<int32_t>(starts[i + 1] - starts[i]);
    int32_t* out = picked + starts[i];
    Draws draws(key, i);
    const auto draw = [&](int32_t bound) { return static_cast<int32_t>(draws.below(bound)); };
    if (hop.replace && hop.fanout >= 0) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + draw(degree);
    } else if (count == degree) {
      for (int32_t k = 0; k < count; ++k) out[k] = first + k;
    } else if (count <= kMostForFloyd) {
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

/// numbers[nodes[i]] = min(that, first + i), so a node's first place wins in any order of threads.
struct ClaimNodesKernel {
  const int32_t* nodes;
  int64_t count;
  int32_t first;
  int32_t* numbers;

  void run_cpu() const;
  void run_cuda() const;
};

/// numbers[nodes[i]] = first + step × i.
struct NumberNodesKernel {
  const int64_t* nodes;
  int64_t count;
  int32_t first, step;
  int32_t* numbers;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    numbers[nodes[i]] = first + step * static_cast<int32_t>(i);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
