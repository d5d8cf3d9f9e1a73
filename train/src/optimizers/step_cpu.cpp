#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {

static_assert(ParameterBatch::kTileSize == kTile);

namespace {

template <class T>
T squares_of(const GradientTile& tile, T unscale) {
  T buffer[kTile];
  const T* grad = read_tile(tile.grad, tile.grad_dtype, tile.first, tile.count, buffer);
  T squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < tile.count; ++i) squares += (grad[i] * unscale) * (grad[i] * unscale);
  return squares;
}

}  // namespace

void SquaresKernel::run_cpu() const {
  parallel_for(batch.tiles(), items_per_task(kTile / 4), [&](int64_t begin, int64_t end) {
    const double unscale = status->unscale / kUnit;
    for (int64_t number = begin; number < end; ++number) {
      const GradientTile tile = batch.tile(number);
      out[number] = tile.grad_dtype == DType::Float64
                        ? squares_of(tile, unscale)
                        : squares_of(tile, static_cast<float>(unscale));
    }
  });
}

void UnscaleKernel::run_cpu() const {
  const bool skips = control.status->skips();
  parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
    with_real_type(out_dtype, [&]<class T>() {
      const auto factor = static_cast<T>(control.grad_factor());
      T* values = static_cast<T*>(out);
      upcast_elements(grad, grad_dtype, begin, 1, end - begin, values + begin);
      for (int64_t i = begin; i < end; ++i) values[i] = skips ? 0 : values[i] * factor;
    });
  });
}

void StoreKernel::run_cpu() const {
  if (status->skips()) return;
  const int64_t run = row_ids != nullptr ? row_width : kTile;
  parallel_for(count, run * items_per_task(run), [&](int64_t begin, int64_t end) {
    with_real_type(values_dtype, [&]<class T>() {
      for (int64_t i = begin; i < end; i += run) {
        downcast_elements(static_cast<const T*>(values) + i, std::min(run, end - i), out, out_dtype,
                          place_of(i), 1);
      }
    });
  });
}

}  // namespace gnn::detail
