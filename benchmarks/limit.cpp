#include "benchmarks/limit.h"

#include <gnn/core/memory.h>
#include <gnn/core/profile.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>

#include <cmath>
#include <map>

#include "benchmarks/measure.h"
#include "cli/notice.h"

namespace gnn::bench {
namespace {

/// A limit is the best that the machine does, not its median.
double best_ms(Device device, const std::function<void()>& work) {
  work();
  const int calls = static_cast<int>(std::clamp(2 / elapsed_ms(device, work), 1.0, 1000.0));
  double best = INFINITY;
  for (int sample = 0; sample < 5; ++sample) {
    best = std::min(best, elapsed_ms(device, [&] {
                            for (int i = 0; i < calls; ++i) work();
                          }) / calls);
  }
  return best;
}

/// Bytes a millisecond, by the faster of copying and summing operands of about this size, which
/// decides the cache that they fit in.
double bandwidth(Device device, double operand_bytes) {
  static std::map<int, double> measured;
  const int power = std::clamp(std::ilogb(operand_bytes + 1), 16, 29);
  if (measured.contains(power)) return measured[power];
  const Tensor all = ones({2, (int64_t{1} << power) / 8}, DType::Float32, device);
  Tensor to = all[0];
  const double ms =
      std::min(best_ms(device, [&] { to.copy_(all[1]); }), best_ms(device, [&] { sum(all); }));
  return measured[power] = std::ldexp(1, power) / ms;
}

double flops_per_ms(const Setting& setting) {
  const int64_t size = setting.device.is_cuda() ? 8192 : 1024;
  const Tensor a = randn({size, size}, setting.device).to(setting.dtype());
  const PrecisionGuard precision(setting.precision.compute);
  return 2 * std::pow(size, 3) / best_ms(setting.device, [&] { matmul(a, a); });
}

}  // namespace

Report find_limit(const Setting& setting, const std::function<void()>& step) {
  std::vector<ProfileRow> rows;
  {
    const ProfileGuard profile;
    step();
    rows = profile.rows();
    if (setting.profile) cli::notice(profile.table(SIZE_MAX));
  }
  empty_cache(setting.device);
  Tensor one = ones({1}, DType::Float32, setting.device);
  const double launch_ms = best_ms(setting.device, [&] { one.fill_(0); });
  const double rate = flops_per_ms(setting);
  double limit = 0, bytes = 0, flops = 0;
  int64_t launches = 0;
  for (const ProfileRow& row : rows) {
    const auto calls = static_cast<double>(row.calls);
    limit += std::max({row.bytes / bandwidth(setting.device, row.operand_bytes / calls),
                       row.flops / rate, calls * launch_ms});
    bytes += row.bytes;
    flops += row.flops;
    launches += row.calls;
  }
  return {{"limit_ms", limit},
          {"work", {{"mb", bytes / 1e6}, {"gflop", flops / 1e9}, {"launches", launches}}},
          {"machine",
           {{"gb_per_s", bandwidth(setting.device, 1e9) / 1e6},
            {"gflop_per_s", rate / 1e6},
            {"launch_us", launch_ms * 1e3}}}};
}

}  // namespace gnn::bench
