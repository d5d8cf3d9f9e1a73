#pragma once

#include <functional>

#include "benchmarks/workloads.h"

namespace gnn::bench {

/// Profiles `step`, and gives `limit_ms`, the limit of these kernels and not of the task: the sum
/// over its kernels of the longest of three times, which are its bytes over the bandwidth, its
/// dense work over the rate of a large product, and one launch. All three are measured here. With
/// `setting.profile`, it prints the profile.
Report find_limit(const Setting& setting, const std::function<void()>& step);

}  // namespace gnn::bench
