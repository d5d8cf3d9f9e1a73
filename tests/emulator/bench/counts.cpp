// With GNN_COUNT_STEP set, gnn-emulated-bench prints what one step asks of the GPU, and ends.
// scripts/gpu-counts reads that.

#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/profile.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "benchmarks/measure.h"
#include "tests/emulator/driver.h"

namespace emulator {
namespace {

double megabytes_moved(const std::function<void()>& step) {
  const gnn::ProfileGuard profile;
  step();
  double bytes = 0;
  for (const gnn::ProfileRow& row : profile.rows()) bytes += row.bytes;
  return bytes / 1e6;
}

Log log_of(const std::function<void()>& step) {
  LockedDriver()->log.emplace();
  step();
  return std::exchange(LockedDriver()->log, {}).value_or(Log());
}

[[noreturn]] void count(gnn::Device device, const std::function<void()>& step) {
  const double moved = megabytes_moved(step);
  for (int i = 0; i < 3; ++i) step();
  reset_peak_memory(device);
  // The median, since a thread that prepares batches does not keep in step.
  std::array<Log, 5> logs;
  for (Log& log : logs) log = log_of(step);
  std::ranges::sort(logs, {}, &Log::waits);
  const int waits = logs[2].waits;
  std::ranges::sort(logs, {}, [](const Log& log) { return log.launches.size(); });

  std::vector<std::string> names;
  for (const Task& task : logs[2].launches) {
    names.push_back(task.kernel == nullptr ? task.name
                                           : fmt::format("{}, {} blocks", name_of(task),
                                                         uint64_t{task.grid.x} * task.grid.y));
  }
  const nlohmann::ordered_json counts = {{"launches", names.size()},
                                         {"syncs", waits},
                                         {"mb", moved},
                                         {"peak_mb", gnn::bench::peak_mb(device)},
                                         {"names", names}};
  fmt::print("{}\n", counts.dump());
  // With no destructor to wait for them, the steps that were only counted never run.
  std::_Exit(std::fflush(stdout) == 0 ? 0 : 1);
}

[[gnu::constructor]] void count_if_asked() {
  if (std::getenv("GNN_COUNT_STEP") != nullptr) gnn::bench::count_step = count;
}

}  // namespace
}  // namespace emulator
