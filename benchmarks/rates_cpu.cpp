#include <gnn/core/memory.h>
#include <gnn/core/tensor.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "benchmarks/rates.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/rates_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Gives the flops done. `result` keeps the compiler from knowing or dropping them.
double multiply_add(int64_t rounds, volatile float& result) {
  // Enough to fill two pipelines of five stages, and few enough for sixteen registers.
  constexpr int kChains = 12;
  const hn::ScalableTag<float> d;
  const auto factor = hn::Set(d, result), term = hn::Set(d, result + 1);
  hn::Vec<decltype(d)> chains[kChains];
  for (auto& chain : chains) chain = hn::Set(d, result);
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, term);
  }
  for (const auto& chain : chains) result = hn::GetLane(chain);
  return 2.0 * static_cast<double>(rounds * kChains * hn::Lanes(d));
}

/// `count` is a multiple of four vectors.
void read_floats(const float* values, int64_t count, volatile float& result) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto pair = [&](int64_t i) {
    return hn::Or(hn::LoadU(d, values + i), hn::LoadU(d, values + i + lanes));
  };
  auto bits = hn::Zero(d);
  for (int64_t i = 0; i < count; i += 4 * lanes) {
    bits = hn::Or(bits, hn::Or(pair(i), pair(i + 2 * lanes)));
  }
  result = hn::GetLane(hn::SumOfLanes(d, bits));
}

}  // namespace gnn::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::bench {
namespace {

HWY_EXPORT(multiply_add);
HWY_EXPORT(read_floats);

/// What all threads do in a second, in the best of some trials; `work(thread)` says how much it
/// did. Each thread has its own clock, so one that another program holds up does not slow the
/// others.
template <class Work>
double best_rate(int trials, const Work& work) {
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) {
    double rate = 0;
#pragma omp parallel reduction(+ : rate)
    {
#pragma omp barrier
      const double start = omp_get_wtime();
      const double done = work(omp_get_thread_num());
      rate += done / (omp_get_wtime() - start);
    }
    best = std::max(best, rate);
  }
  return best;
}

double measure_flops() {
  return best_rate(40, [](int) {
    volatile float result = 0.5F;
    return HWY_DYNAMIC_DISPATCH(multiply_add)(int64_t{1} << 19, result);
  });
}

/// The faster of copying and of only reading, over about `bytes` in all.
double measure_bandwidth(double bytes) {
  constexpr int64_t kPage = 1024, kLeastMoved = int64_t{1} << 22;  // in floats
  const int threads = omp_get_max_threads();
  const int64_t count = std::max<int64_t>(std::llround(bytes / 4 / threads / kPage), 1) * kPage;
  const int64_t passes = std::max<int64_t>(kLeastMoved / count, 1);
  const int trials = passes > 1 ? 20 : 5;
  Tensor buffer = empty({threads, count});
  auto* all = buffer.mutable_data<float>();
  const auto rate_of = [&](int times, const auto& pass) {
    return best_rate(times, [&](int thread) {
      for (int64_t i = 0; i < passes; ++i) pass(all + thread * count);
      return static_cast<double>(passes * count * sizeof(float));
    });
  };
  rate_of(1, [&](float* own) { std::fill_n(own, count, 1.0F); });
  const double copying = rate_of(trials, [&](float* own) {
    std::memcpy(own + count / 2, own, count / 2 * sizeof(float));
    asm volatile("" ::: "memory");  // or the passes could be merged
  });
  const double reading = rate_of(trials, [&](const float* own) {
    volatile float result = 0;
    HWY_DYNAMIC_DISPATCH(read_floats)(own, count, result);
  });
  return std::max(copying, reading);
}

/// bf16 multiply-adds for each of fp32 in the same time, as the instructions are specified.
double bf16_speedup() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("amx-bf16")) return 16;
  if (__builtin_cpu_supports("avx512bf16")) return 2;
#endif
  return 1;
}

}  // namespace

Rates cpu_rates(DType dtype, double bytes) {
  static const double kFlops = measure_flops();
  static std::map<int, double> bandwidths;
  // Rounded down, since less is never slower. No cache holds the most.
  const int power = std::clamp(std::ilogb(bytes + 1), 14, 29);
  if (!bandwidths.contains(power)) {
    bandwidths[power] = measure_bandwidth(std::ldexp(1, power));
    empty_cache();
  }
  return {kFlops * (dtype == DType::BFloat16 ? bf16_speedup() : 1), bandwidths[power]};
}

}  // namespace gnn::bench
#endif
