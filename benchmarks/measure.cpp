#include "benchmarks/measure.h"

#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/core/runtime.h>
#include <gnn/ranks/ranks.h>
#include <sys/resource.h>

#include <chrono>

#include "benchmarks/statistics.h"

namespace gnn::bench {

double elapsed_ms(Device device, const std::function<void()>& work) {
  synchronize(device);
  const auto start = std::chrono::steady_clock::now();
  work();
  synchronize(device);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

namespace {

double median_of_groups(Device device, const std::function<void()>& work) {
  double once = 0;
  for (int i = 0; i < 3; ++i) once = elapsed_ms(device, work);
  const int calls = static_cast<int>(std::clamp(50 / once, 1.0, 1000.0));
  const auto group = [&] {
    for (int i = 0; i < calls; ++i) work();
  };
  std::vector<double> times(once > 1000 ? 3 : 7);
  for (double& time : times) time = elapsed_ms(device, group) / calls;
  return median(times);
}

}  // namespace

double median_ms(Device device, const std::function<void()>& work) {
  if (count_step != nullptr) count_step(device, work);
  return median_of_groups(device, work);
}

double median_latency_ms(Device device, const std::function<void()>& work) {
  if (count_step != nullptr) count_step(device, work);
  return median_of_groups(device, [&] {
    work();
    synchronize(device);
  });
}

void print_profile(const std::function<void()>& step) {
  const ProfileGuard profile;
  step();
  if (rank() == 0) std::fputs(profile.table(SIZE_MAX).c_str(), stderr);
}

double peak_mb(Device device) { return static_cast<double>(memory_stats(device).peak_bytes) / 1e6; }

double process_mb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

std::vector<int64_t> checked_rows(int64_t rows) {
  constexpr int64_t kCount = 32;
  std::vector<int64_t> chosen(kCount);
  for (int64_t i = 0; i < kCount; ++i) chosen[i] = i * (rows - 1) / (kCount - 1);
  return chosen;
}

void check_rows(const std::string& what, const Tensor& actual, const Precision& precision,
                const std::function<std::vector<double>(int64_t row)>& expected_row) {
  const bool is_rounded = precision.compute.autocast || precision.compute.tf32;
  const double allowed = is_rounded ? 3e-2 : 1e-4;
  for (const int64_t row : checked_rows(actual.size(0))) {
    const std::vector<float> values = actual[row].to_vector();
    const std::vector<double> expected = expected_row(row);
    double scale = 0;
    for (const double value : expected) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::abs(values[i] - expected[i]) <= allowed * scale) continue;
      throw Error(fmt::format("{}: element [{}, {}] is {}, but should be {}", what, row, i,
                              values[i], expected[i]));
    }
  }
}

}  // namespace gnn::bench
