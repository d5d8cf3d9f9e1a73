#pragma once

#include <gnn/core/tensor.h>
#include <gnn/train/precision.h>

#include <functional>

namespace gnn::bench {

/// One call of `work`, with the device synchronised before and after.
double elapsed_ms(Device device, const std::function<void()>& work);

/// The median time of a call, after three to warm up. Short calls are timed in groups of 50 ms.
double median_ms(Device device, const std::function<void()>& work);
/// The same, but each call ends before the next starts. As there, the clock's own waits for the
/// device are no part of the step that is counted.
double median_latency_ms(Device device, const std::function<void()>& work);

/// Prints one step's ops to stderr.
void print_profile(const std::function<void()>& step);

/// Set on the emulated device, to count a workload's step: the first that median_ms is given.
inline void (*count_step)(Device device, const std::function<void()>& step) = nullptr;

double peak_mb(Device device);
/// The most host memory that the whole process has held.
double process_mb();

/// Some rows, spread over all.
std::vector<int64_t> checked_rows(int64_t rows);

/// Throws unless the checked rows of `actual` are close to `expected_row(row)`.
void check_rows(const std::string& what, const Tensor& actual, const Precision& precision,
                const std::function<std::vector<double>(int64_t row)>& expected_row);

}  // namespace gnn::bench
