#include <omp.h>

#include "gnn/src/backend/parallel.h"
#include "gnn/src/backend/tiles.h"
#include "gnn/src/core/tensor_impl.h"
#include "gnn/src/ops/softmax_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/softmax_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

// Rows are often narrower than a vector, so the exponentials of a whole block are taken together.
void softmax_block(const SoftmaxKernel& kernel, int64_t first_row, int64_t rows, float* shifted) {
  const int64_t width = kernel.width;
  const int64_t count = rows * width;
  float* powers = shifted + count;
  widen(kernel.x, kernel.x_dtype, first_row * width, 1, count, shifted);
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
  narrow(shifted, count, kernel.out, kernel.out_dtype, first_row * width, 1);
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(softmax_block);

void SoftmaxKernel::run_cpu() const {
  const int64_t block_rows = std::min(rows, items_per_task(4 * width));
  const Tensor scratch = empty({omp_get_max_threads(), 2 * block_rows * width});
  parallel_for(rows, block_rows, [&](int64_t begin, int64_t end) {
    // One block runs on the caller's thread, which may belong to a team of the host program's.
    const int thread = rows > block_rows ? omp_get_thread_num() : 0;
    HWY_DYNAMIC_DISPATCH(softmax_block)
    (*this, begin, end - begin, address<float>(scratch) + thread * scratch.size(1));
  });
}

}  // namespace gnn::detail
#endif
