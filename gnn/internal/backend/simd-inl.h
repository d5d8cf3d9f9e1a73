// Loads and stores of any floating type as vectors of fp32. Highway includes this file once for
// each instruction set, so its guard toggles.
#if defined(GNN_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNN_SIMD_INL_H
#undef GNN_SIMD_INL_H
#else
#define GNN_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "gnn/internal/backend/scalars.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
inline constexpr int64_t kLanes = hn::MaxLanes(Floats());

// Without F16C, Highway's own conversion truncates and loses infinities.
inline constexpr bool kConvertsHalf = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, D>(), &from->bits);
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::Rebind<uint32_t, D>(), bits)));
  } else if constexpr (kConvertsHalf) {
    const auto* halves = reinterpret_cast<const hwy::float16_t*>(from);
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(), halves));
  } else {
    float lanes[kLanes];
    for (size_t i = 0; i < hn::Lanes(d); ++i) lanes[i] = static_cast<float>(from[i]);
    return hn::LoadU(d, lanes);
  }
}

template <class D, class T>
HWY_INLINE void store(D d, hn::Vec<D> values, T* to) {
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(values, d, to);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    // Highway's DemoteTo truncates; this rounds to nearest even.
    const hn::Rebind<uint32_t, D> words;
    const hn::Rebind<uint16_t, D> halves;
    const auto bits = hn::BitCast(words, values);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(words, 0x7fff)));
    const auto result = hn::IfThenElse(hn::RebindMask(words, hn::Eq(values, values)), rounded,
                                       hn::Set(words, 0x7fc0));
    hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::Rebind<int32_t, D>(), result)), halves,
               &to->bits);
  } else if constexpr (kConvertsHalf) {
    const hn::Rebind<hwy::float16_t, D> halves;
    hn::StoreU(hn::DemoteTo(halves, values), halves, reinterpret_cast<hwy::float16_t*>(to));
  } else {
    float lanes[kLanes];
    hn::StoreU(values, d, lanes);
    for (size_t i = 0; i < hn::Lanes(d); ++i) to[i] = T(lanes[i]);
  }
}

template <int64_t Lanes = kLanes, class T>
HWY_INLINE float dot(const T* a, const T* b, int64_t width) {
  if (width < Lanes) {
    if constexpr (Lanes > 4) return dot<Lanes / 2>(a, b, width);
    float total = 0;
    for (int64_t i = 0; i < width; ++i) total += convert<float>(a[i]) * convert<float>(b[i]);
    return total;
  }
  const hn::CappedTag<float, Lanes> d;
  // The last vector overlaps the one before; its repeated lanes are zeroed.
  const int64_t last = width - Lanes;
  auto sums = hn::IfThenZeroElse(hn::FirstN(d, (Lanes - width % Lanes) % Lanes),
                                 hn::Mul(load(d, a + last), load(d, b + last)));
  for (int64_t i = 0; i < last; i += Lanes) sums = hn::MulAdd(load(d, a + i), load(d, b + i), sums);
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
