// Softplus in fp32 for the CPU, with a short series in place of libm's slower log1p.
// Highway includes this file once for each instruction set, so its guard toggles.
#if defined(GNN_SOFTPLUS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNN_SOFTPLUS_INL_H
#undef GNN_SOFTPLUS_INL_H
#else
#define GNN_SOFTPLUS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "gnn/internal/backend/math.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// 2 atanh(x / 2), for x up to 2 / 3.
template <class D>
HWY_INLINE hn::Vec<D> twice_atanh_of_half(D d, hn::Vec<D> x) {
  const auto term = [d](int n)
                        HWY_ATTR { return hn::Set(d, 1.0F / static_cast<float>(n << (n - 1))); };
  const auto second = x * x, fourth = second * second;
  const auto series = hn::MulAdd(hn::MulAdd(hn::MulAdd(term(13), second, term(11)), fourth,
                                            hn::MulAdd(term(9), second, term(7))),
                                 fourth, hn::MulAdd(term(5), second, term(3)));
  return hn::MulAdd(series, second * x, x);
}

/// As functor::Softplus. `out` may be `x`.
inline void softplus_run(const float* x, const float* beta, const float* threshold, int64_t count,
                         float* out) {
  constexpr int64_t kBlock = 256;
  const auto for_each = [](int64_t end, const auto& body) HWY_ATTR {
    const hn::ScalableTag<float> whole;
    constexpr int64_t kWidth = hn::MaxLanes(whole);
    int64_t i = 0;
    for (; i + kWidth <= end; i += kWidth) body(whole, i);
    for (; i < end; ++i) body(hn::CappedTag<float, 1>(), i);
  };
  // Short loops overlap their iterations better than one long one.
  float tails[kBlock];
  for (int64_t first = 0; first < count; first += kBlock) {
    const int64_t length = std::min(count - first, kBlock);
    // GCC 12 cannot compile Highway's Exp without optimisation.
#pragma omp simd
    for (int64_t i = 0; i < length; ++i) tails[i] = expf(-fabsf(x[first + i] * beta[first + i]));
    // log(1 + t) = 2 atanh(t / (2 + t)).
    for_each(length, [&](auto d, int64_t i) HWY_ATTR {
      const auto t = hn::LoadU(d, tails + i);
      const auto ratio = t / hn::MulAdd(t, hn::Set(d, 0.5F), hn::Set(d, 1.0F));
      hn::StoreU(twice_atanh_of_half(d, ratio), d, tails + i);
    });
    for_each(length, [&](auto d, int64_t i) HWY_ATTR {
      const auto value = hn::LoadU(d, x + first + i), steepness = hn::LoadU(d, beta + first + i);
      const auto scaled = value * steepness;
      // No comparison holds for NaN, which so passes.
      const auto smooth =
          hn::IfThenZeroElse(hn::Lt(scaled, hn::Zero(d)), scaled) + hn::LoadU(d, tails + i);
      hn::StoreU(hn::IfThenElse(hn::Gt(scaled, hn::LoadU(d, threshold + first + i)), value,
                                smooth / steepness),
                 d, out + first + i);
    });
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
