#include "gnn/internal/backend/tiles.h"
#include "gnn/internal/core/thread_scratch.h"
#include "gnn/src/ops/reduce/softmax_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/reduce/softmax_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

// Rows are often narrower than a vector, so the exponentials of a whole block are taken together.
void softmax_block(const SoftmaxKernel& kernel, int64_t first_row, int64_t rows, float* shifted) {
  const int64_t width = kernel.width;
  const int64_t count = rows * width;
  float* powers = shifted + count;
  upcast_elements(kernel.x, kernel.x_dtype, first_row * width, 1, count, shifted);
  for (float* row = shifted; row < shifted + count; row += width) {
    float largest = row[0];
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < width; ++i) largest = row[i] > largest ? row[i] : largest;
    for (int64_t i = 0; i < width; ++i) row[i] -= largest;
  }
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) powers[i] = expf(shifted[i]);
  for (int64_t first = 0; first < count; first += width) {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = first; i < first + width; ++i) total += powers[i];
    if (kernel.logarithm) {
      const float offset = logf(total);
      for (int64_t i = first; i < first + width; ++i) shifted[i] -= offset;
    } else {
      for (int64_t i = first; i < first + width; ++i) shifted[i] = powers[i] / total;
    }
  }
  downcast_elements(shifted, count, kernel.out, kernel.out_dtype, first_row * width, 1);
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(softmax_block);

void SoftmaxKernel::run_cpu() const {
  RowBlocks(rows, width, 2).for_each([&](int64_t first, int64_t count, float* buffer) {
    HWY_DYNAMIC_DISPATCH(softmax_block)(*this, first, count, buffer);
  });
}

}  // namespace gnn::detail
#endif
