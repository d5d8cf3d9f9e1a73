#include <atomic>

#include "gnn/src/backend/parallel.h"
#include "gnn/src/backend/tiles.h"
#include "train/src/step_kernel.h"

namespace gnn::detail {

static_assert(ParameterBatch::kTileSize == kTile);

void FindOverflowKernel::run_cpu() const {
  parallel_for(batch.tiles(), items_per_task(kTile / 4), [&](int64_t begin, int64_t end) {
    float buffer[kTile];
    int found = 0;
    for (int64_t number = begin; number < end; ++number) {
      const auto [view, first, count] = batch.tile(number);
      const float* grad = read_tile(view->grad, view->grad_dtype, first, count, buffer);
      for (int64_t i = 0; i < count; ++i) found |= static_cast<int>(is_overflow(grad[i]));
    }
    if (found != 0) std::atomic_ref(*overflowed).store(1, std::memory_order_relaxed);
  });
}

void SquaresKernel::run_cpu() const {
  parallel_for(batch.tiles(), items_per_task(kTile / 4), [&](int64_t begin, int64_t end) {
    float buffer[kTile];
    const float unscale = control.unscale();
    for (int64_t number = begin; number < end; ++number) {
      const ParameterBatch::Tile tile = batch.tile(number);
      const float* grad =
          read_tile(tile.view->grad, tile.view->grad_dtype, tile.first, tile.count, buffer);
      float squares = 0;
#pragma omp simd reduction(+ : squares)
      for (int64_t i = 0; i < tile.count; ++i) squares += (grad[i] * unscale) * (grad[i] * unscale);
      out[number] = squares;
    }
  });
}

}  // namespace gnn::detail
