#pragma once

#include <algorithm>
#include <cstdint>

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Elements of simple work that are worth a task. Less than this does not wake the thread pool.
inline constexpr int64_t kTaskElements = 16384;

/// How many items of `cost` elements each make a task.
inline int64_t items_per_task(int64_t cost) {
  return std::max<int64_t>(1, kTaskElements / std::max<int64_t>(cost, 1));
}

/// The most threads that parallel_tasks uses.
int max_task_threads();

using TaskFunction = void (*)(const void* context, int64_t task, int thread);
void run_tasks(int64_t tasks, const void* context, TaskFunction run);

/// Calls body(task, thread) for each task, in any order. The body must not throw.
template <class Body>
void parallel_tasks(int64_t tasks, const Body& body) {
  run_tasks(tasks, &body, [](const void* context, int64_t task, int thread) {
    (*static_cast<const Body*>(context))(task, thread);
  });
}

/// The same, where only `together` tasks are worth a thread.
template <class Body>
void parallel_tasks(int64_t tasks, int64_t together, const Body& body) {
  parallel_tasks(ceil_div(tasks, together), [&](int64_t group, int thread) {
    const int64_t end = std::min(tasks, (group + 1) * together);
    for (int64_t task = group * together; task < end; ++task) body(task, thread);
  });
}

/// Calls body(begin, end) on ranges of `grain` items, which do not depend on the thread count.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  parallel_tasks(ceil_div(count, grain), [&](int64_t task, int) {
    body(task * grain, std::min(count, (task + 1) * grain));
  });
}

/// Calls body(i) for each i below `count`: the CPU's twin of launch_each.
template <class Body>
void parallel_each(int64_t count, const Body& body) {
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

}  // namespace gnn::detail
