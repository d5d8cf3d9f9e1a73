#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/row_tasks.h"
#include "sparse/src/matmul/sddmm_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/src/matmul/sddmm_cpu.cpp"
#include <hwy/foreach_target.h>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Four heads at a time, whose sums across a vector share their shuffles. Returns how many it did.
template <class T>
HWY_INLINE int64_t dot_heads_of_eight([[maybe_unused]] const T* a, [[maybe_unused]] const T* b,
                                      [[maybe_unused]] int64_t heads, [[maybe_unused]] float* out) {
  int64_t head = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d;
  const auto halves = [&](int64_t own) {
    const int64_t i = 8 * own;
    return hn::MulAdd(load(d, a + i), load(d, b + i),
                      hn::Mul(load(d, a + i + 4), load(d, b + i + 4)));
  };
  const auto fold = [&](auto x, auto y) {
    return hn::Add(hn::InterleaveLower(d, x, y), hn::InterleaveUpper(d, x, y));
  };
  for (; head + 4 <= heads; head += 4) {
    store(d, fold(fold(halves(head), halves(head + 2)), fold(halves(head + 1), halves(head + 3))),
          out + head);
  }
#endif
  return head;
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
  constexpr int64_t kCachedElements = 1 << 20;
  const int64_t prefetch_end =
      sddmm.entries * stride > kCachedElements ? sddmm.entries - 4 * kAhead : 0;
  for (int64_t k = begin; k < end; ++k) {
    if (k < prefetch_end) {
      __builtin_prefetch(sddmm.row + sddmm.entry(k + 4 * kAhead));
      __builtin_prefetch(sddmm.column + sddmm.entry(k + 4 * kAhead));
      const T* ahead = b + sddmm.column[sddmm.entry(k + kAhead)] * stride;
      for (int64_t i = 0; i < prefetched; i += 64 / sizeof(T)) prefetch_line(ahead + i);
    }
    const int64_t e = sddmm.entry(k);
    const T* left = a + sddmm.row[e] * stride;
    const T* right = b + sddmm.column[e] * stride;
    const int64_t first = sddmm.place(k) * sddmm.heads;
    int64_t head = 0;
    if (Width == 8 && sddmm.out_dtype == DType::Float32) {
      head = dot_heads_of_eight(left, right, sddmm.heads, static_cast<float*>(sddmm.out) + first);
    }
    for (; head < sddmm.heads; ++head) {
      store_as(sddmm.out, sddmm.out_dtype, first + head,
               dot(left + head * width, right + head * width, width));
    }
  }
}

void dot_entries(const SddmmKernel& sddmm, int64_t begin, int64_t end) {
  with_float_storage(sddmm.dtype, [&]<class T>() {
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
