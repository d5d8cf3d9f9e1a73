#include <bit>

#include "gnn/src/backend/parallel.h"
#include "gnn/src/backend/tiles.h"
#include "gnn/src/ops/random_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gnn/src/ops/random_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

static_assert(std::endian::native == std::endian::little);

void draw_tile(const RandomKey key, int64_t first_block, int64_t blocks, uint16_t* draws) {
  HWY_ALIGN uint32_t words[kTile / 2];
  for (int64_t block = 0; block < blocks; ++block) {
    const RandomWords drawn = philox(key, first_block + block);
    for (int i = 0; i < 4; ++i) words[block * 4 + i] = drawn.word[i];
  }
  memcpy(draws, words, blocks * sizeof(RandomWords));
}

void drop_tile(const DropoutKernel kernel, const float* x, const uint16_t* draws, int64_t count,
               float* out) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) out[i] = kernel.apply(x[i], draws[i]);
}

void dropout_range(const DropoutKernel& kernel, int64_t begin, int64_t end) {
  HWY_ALIGN float buffer[kTile];
  HWY_ALIGN uint16_t draws[kTile];
  for (int64_t first = begin; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    draw_tile(kernel.key, first / DropoutKernel::kPerBlock,
              ceil_div(count, DropoutKernel::kPerBlock), draws);
    const float* x = read_tile(kernel.x, kernel.dtype, first, count, buffer);
    write_tile(kernel.out, kernel.dtype, first, count, buffer,
               [&](float* out) { drop_tile(kernel, x, draws, count, out); });
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(dropout_range);

void RandomKernel::run_cpu() const { parallel_each(blocks(), *this); }

void DropoutKernel::run_cpu() const {
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(dropout_range)(*this, begin, end);
  });
}

}  // namespace gnn::detail
#endif
