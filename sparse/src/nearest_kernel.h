#pragma once

#include "sparse/src/index_kernel.h"

namespace gnn::detail {

/// For each point, looks at the others of its graph that lie within the radius. With no `offsets`
/// it counts them. Otherwise it fills the point's range of `neighbours` with the nearest, in order.
struct NearestKernel {
  int64_t points, dims;
  const float* pos;
  const int64_t* graph_begin;
  const int64_t* graph_end;
  bool loop;
  bool bounded;
  float squared_radius;
  int64_t* counts = nullptr;
  const int64_t* offsets = nullptr;
  int64_t* neighbours = nullptr;
  float* distances = nullptr;

  template <class Visit>
  GNN_HOST_DEVICE void each_candidate(int64_t i, const Visit& visit) const {
    const float* own = pos + i * dims;
    for (int64_t j = graph_begin[i], end = graph_end[i]; j < end; ++j) {
      float distance = 0;
      for (int64_t d = 0; d < dims; ++d) {
        const float difference = pos[j * dims + d] - own[d];
        distance += difference * difference;
      }
      if ((!bounded || distance < squared_radius) && (loop || j != i)) visit(j, distance);
    }
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (offsets == nullptr) {
      int64_t count = 0;
      each_candidate(i, [&](int64_t, float) { ++count; });
      counts[i] = count;
      return;
    }
    const int64_t first = offsets[i], end = offsets[i + 1];
    if (first == end) return;
    int64_t filled = first;
    each_candidate(i, [&](int64_t j, float distance) {
      if (filled == end && distance >= distances[end - 1]) return;
      int64_t slot = filled < end ? filled++ : end - 1;
      for (; slot > first && distances[slot - 1] > distance; --slot) {
        distances[slot] = distances[slot - 1];
        neighbours[slot] = neighbours[slot - 1];
      }
      distances[slot] = distance;
      neighbours[slot] = j;
    });
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
