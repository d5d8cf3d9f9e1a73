#include "gnn/internal/backend/launch.cuh"
#include "train/src/optimizers/step_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
__device__ T squares_of(const GradientTile& tile, int lane, T unscale) {
  T squares = 0;
  for (int64_t i = tile.first + lane; i < tile.first + tile.count; i += kWarpLanes) {
    const T grad = load_as<T>(tile.grad, tile.grad_dtype, i) * unscale;
    squares += grad * grad;
  }
  return warp_reduce(squares, kWarpLanes, [](T a, T b) { return a + b; });
}

// A warp takes one tile of one gradient.
__global__ void squares_kernel(const __grid_constant__ SquaresKernel kernel) {
  const int64_t number = thread_index() / kWarpLanes;
  if (number >= kernel.batch.tiles()) return;
  const int lane = static_cast<int>(threadIdx.x) % kWarpLanes;
  const GradientTile tile = kernel.batch.tile(number);
  const double unscale = kernel.status->unscale / SquaresKernel::kUnit;
  const double squares = tile.grad_dtype == DType::Float64
                             ? squares_of(tile, lane, unscale)
                             : squares_of(tile, lane, static_cast<float>(unscale));
  if (lane == 0) kernel.out[number] = squares;
}

}  // namespace

void SquaresKernel::run_cuda() const { launch(squares_kernel, batch.tiles() * kWarpLanes, *this); }
void UnscaleKernel::run_cuda() const { launch_each(count, *this); }
void StoreKernel::run_cuda() const { launch_each(count, *this); }

}  // namespace gnn::detail
