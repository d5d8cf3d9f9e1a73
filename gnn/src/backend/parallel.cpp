#include "gnn/internal/backend/parallel.h"

#include <omp.h>

#include <atomic>
#include <chrono>
#include <utility>

namespace gnn::detail {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

/// A wait this long, at the end of a shorter loop, means that a thread had lost its core.
constexpr microseconds kStall(500);
/// With busy cores, a loop asks for help only if it has this much left to do.
constexpr microseconds kWorthAStall(4000);

/// When other programs keep the cores busy, every loop ends in a wait for a thread that is not
/// running. The caller then works alone for a while, and for longer each time that it recurs.
class BusyCores {
 public:
  bool at(Clock::time_point now) const { return now < until_; }

  void note_stall(Clock::time_point now, Clock::duration stall) {
    constexpr int kLongestPause = 64;  // in stalls
    const Clock::duration smooth = now - until_;
    if (smooth < 4 * stall) {
      pause_ = std::min(4 * pause_, kLongestPause);
    } else {
      pause_ = smooth < kLongestPause * stall ? std::max(pause_ / 2, 1) : 1;
    }
    until_ = now + pause_ * std::min<Clock::duration>(stall, 2 * kWorthAStall);
  }

 private:
  Clock::time_point until_;
  int pause_ = 1;
};

/// Neighbouring tasks. A thread starts on the same part of every loop, whose rows are then still in
/// its core's cache, and helps with the other parts afterwards.
struct alignas(64) Part {
  std::atomic<int64_t> next;
  int64_t end;
};

constexpr int kMaxParts = 64;

}  // namespace

int max_task_threads() { return omp_get_max_threads(); }

void run_tasks(int64_t tasks, const void* context, TaskFunction run) {
  thread_local BusyCores busy;
  const auto threads = static_cast<int>(std::min<int64_t>(max_task_threads(), tasks));
  int64_t first = 0;
  if (threads <= 1) {
    for (; first < tasks; ++first) run(context, first, 0);
    return;
  }
  Clock::time_point start = Clock::now();
  if (busy.at(start)) {
    // The fastest task tells what the rest will take: any other may have lost the core meanwhile.
    Clock::duration fastest = std::chrono::hours(1);
    while (first < tasks && (first < 2 || fastest * (tasks - first) < kWorthAStall)) {
      run(context, first++, 0);
      const Clock::time_point before = std::exchange(start, Clock::now());
      fastest = std::min(fastest, start - before);
    }
    if (first == tasks) return;
  }

  const int part_count = std::min(threads, kMaxParts);
  Part parts[kMaxParts];
  for (int i = 0; i < part_count; ++i) {
    parts[i].next.store(first + (tasks - first) * i / part_count, std::memory_order_relaxed);
    parts[i].end = first + (tasks - first) * (i + 1) / part_count;
  }
  Clock::duration working{};
#pragma omp parallel
  {
    const int thread = omp_get_thread_num();
    const Clock::time_point begun = thread == 0 ? Clock::now() : start;
    for (int i = 0; i < part_count; ++i) {
      Part& part = parts[(thread + i) % part_count];
      while (part.next.load(std::memory_order_relaxed) < part.end) {
        const int64_t task = part.next.fetch_add(1, std::memory_order_relaxed);
        if (task < part.end) run(context, task, thread);
      }
    }
    if (thread == 0) working = Clock::now() - begun;
  }
  const Clock::time_point end = Clock::now();
  const Clock::duration waiting = end - start - working;
  if (waiting > kStall && waiting > working) busy.note_stall(end, waiting);
}

}  // namespace gnn::detail
