#include <gnn/core/memory.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>

#include "benchmarks/limit.h"
#include "benchmarks/measure.h"
#include "benchmarks/reference_rows.h"
#include "benchmarks/workloads.h"

namespace gnn::bench {

Report square_product(const Setting& setting) {
  constexpr int64_t kSide = 2048;
  const Tensor a = randn({kSide, kSide}, setting.device).to(setting.dtype());
  const Tensor b = randn({kSide, kSide}, setting.device).to(setting.dtype());
  const PrecisionGuard precision(setting.precision.compute);
  const Tensor left = on_host(a), right = on_host(b);
  check_rows("matmul", matmul(a, b), setting.precision, [&](int64_t row) {
    std::vector<double> sums(kSide);
    const float *factors = left.data<float>() + row * kSide, *terms = right.data<float>();
    for (int64_t k = 0; k < kSide; ++k, terms += kSide) {
      for (int64_t i = 0; i < kSide; ++i) sums[i] += double{factors[k]} * terms[i];
    }
    return sums;
  });
  reset_peak_memory(setting.device);
  const auto step = [&] { matmul(a, b); };
  Report report = {{"ms", median_ms(setting.device, step)}, {"peak_mb", peak_mb(setting.device)}};
  if (setting.profile) print_profile(step);
  const auto bytes = static_cast<double>(3 * a.numel() * size_of(a.dtype()));
  report.update(find_limit(setting, {.flops = 2.0 * kSide * kSide * kSide, .bytes = bytes}));
  return report;
}

}  // namespace gnn::bench
