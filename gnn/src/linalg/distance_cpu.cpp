#include "gnn/internal/backend/parallel.h"
#include "gnn/src/linalg/distance_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/linalg/distance_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

template <class T>
void measure_rows_in(const DistanceKernel& kernel, int64_t begin, int64_t end) {
  // A strip of `b` stays in cache for all the rows.
  constexpr int64_t kStrip = 256;
  for (int64_t first = 0; first < kernel.columns; first += kStrip) {
    for (int64_t row = begin; row < end; ++row) {
      kernel.measure(row, first, std::min(kStrip, kernel.columns - first),
                     static_cast<T*>(kernel.out) + row * kernel.columns + first);
    }
  }
}

void measure_rows(const DistanceKernel& kernel, int64_t begin, int64_t end) {
  with_real_type(kernel.dtype, [&]<class T>() { measure_rows_in<T>(kernel, begin, end); });
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(measure_rows);

void DistanceKernel::run_cpu() const {
  parallel_for(batch * rows, std::max<int64_t>(16, items_per_task(columns * depth)),
               [&](int64_t begin, int64_t end) {
                 HWY_DYNAMIC_DISPATCH(measure_rows)(*this, begin, end);
               });
}

}  // namespace gnn::detail
#endif
