#include "benchmarks/limit.h"

#include "benchmarks/rates.h"

namespace gnn::bench {
namespace {

Rates rates_of(const Setting& setting, double bytes) {
  if constexpr (GNN_WITH_CUDA != 0) {
    if (setting.device.is_cuda()) return gpu_rates(setting.device, setting.precision.compute);
  }
  return cpu_rates(setting.dtype(), bytes);
}

}  // namespace

Report find_limit(const Setting& setting, const TaskWork& work) {
  const Rates rates = rates_of(setting, work.bytes);
  const double streamed = std::max(0.0, work.bytes - rates.cached_bytes);
  return {
      {"limit_ms", 1e3 * std::max(work.flops / rates.flops_per_s, streamed / rates.bytes_per_s)},
      {"work", {{"mb", work.bytes / 1e6}, {"gflop", work.flops / 1e9}}},
      {"machine",
       {{"gb_per_s", rates.bytes_per_s / 1e9}, {"gflop_per_s", rates.flops_per_s / 1e9}}}};
}

}  // namespace gnn::bench
