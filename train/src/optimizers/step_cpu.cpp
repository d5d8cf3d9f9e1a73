#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {

static_assert(ParameterBatch::kTileSize == kTile);

void SquaresKernel::run_cpu() const {
  parallel_for(batch.tiles(), items_per_task(kTile / 4), [&](int64_t begin, int64_t end) {
    float buffer[kTile];
    const float unscale = status->unscale / kUnit;
    for (int64_t number = begin; number < end; ++number) {
      const GradientTile tile = batch.tile(number);
      const float* grad = read_tile(tile.grad, tile.grad_dtype, tile.first, tile.count, buffer);
      float squares = 0;
#pragma omp simd reduction(+ : squares)
      for (int64_t i = 0; i < tile.count; ++i) squares += (grad[i] * unscale) * (grad[i] * unscale);
      out[number] = squares;
    }
  });
}

}  // namespace gnn::detail
