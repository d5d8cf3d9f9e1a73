#pragma once

#include <algorithm>
#include <cstdint>

#include "gnn/src/backend/scalars.h"

namespace gnn::detail {

/// Elements of simple work that are worth a task. Less than this does not wake the thread pool.
inline constexpr int64_t kTaskElements = 16384;

/// How many items of `cost` elements each make a task.
inline int64_t items_per_task(int64_t cost) {
  return std::max<int64_t>(1, kTaskElements / std::max<int64_t>(cost, 1));
}

/// Calls body(begin, end) on ranges of `grain` items, which do not depend on the thread count.
/// The body must not throw.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count <= grain) {
    if (count > 0) body(int64_t{0}, count);
    return;
  }
  const int64_t tasks = ceil_div(count, grain);
  // Neighbouring tasks go to one thread, which keeps the hardware prefetcher's streams long.
  const int64_t batch = ceil_div(tasks, 512);
#pragma omp parallel for schedule(dynamic, batch)
  for (int64_t task = 0; task < tasks; ++task) {
    body(task * grain, std::min(count, (task + 1) * grain));
  }
}

/// Calls body(i) for each i below `count`: the CPU's twin of launch_each.
template <class Body>
void parallel_each(int64_t count, const Body& body) {
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

}  // namespace gnn::detail
