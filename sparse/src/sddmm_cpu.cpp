#include "gnn/src/backend/parallel.h"
#include "sparse/src/row_tasks.h"
#include "sparse/src/sddmm_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/sddmm_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/src/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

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

// `Width` is that of a head, if it is known here, and else 0.
template <class T, int Width = 0>
void dot_entries_of(const SddmmKernel sddmm, int64_t begin, int64_t end) {
  constexpr int64_t kAhead = 6;
  const T* a = static_cast<const T*>(sddmm.a);
  const T* b = static_cast<const T*>(sddmm.b);
  const int64_t width = Width > 0 ? Width : sddmm.width;
  const int64_t stride = sddmm.heads * width;
  const int64_t prefetched = std::min<int64_t>(stride, 1024 / sizeof(T));
  for (int64_t k = begin; k < end; ++k) {
    if (k + 4 * kAhead < sddmm.entries) {
      __builtin_prefetch(sddmm.row + sddmm.entry(k + 4 * kAhead));
      __builtin_prefetch(sddmm.column + sddmm.entry(k + 4 * kAhead));
      const T* ahead = b + sddmm.column[sddmm.entry(k + kAhead)] * stride;
      for (int64_t i = 0; i < prefetched; i += 64 / sizeof(T)) prefetch_line(ahead + i);
    }
    const int64_t e = sddmm.entry(k);
    const T* left = a + sddmm.row[e] * stride;
    const T* right = b + sddmm.column[e] * stride;
    for (int64_t head = 0; head < sddmm.heads; ++head) {
      store_as(sddmm.out, sddmm.out_dtype, e * sddmm.heads + head,
               dot(left + head * width, right + head * width, width));
    }
  }
}

void dot_entries(const SddmmKernel& sddmm, int64_t begin, int64_t end) {
  with_floating_type(sddmm.dtype, [&]<class T>() {
    // For so narrow a head, the tests of its width would cost more than its product.
    if (sddmm.width == 8) return dot_entries_of<T, 8>(sddmm, begin, end);
    dot_entries_of<T>(sddmm, begin, end);
  });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(dot_entries);

void SddmmKernel::run_cpu() const {
  parallel_for(entries, items_per_task(heads * (width / 8 + 4)), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(dot_entries)(*this, begin, end);
  });
}

}  // namespace gnn::detail
#endif
