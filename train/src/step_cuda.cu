// A tile of one parameter goes to a block in the search for overflow, and to a warp in the sum.

#include "gnn/src/backend/launch.cuh"
#include "train/src/step_kernel.h"

namespace gnn::detail {
namespace {

__global__ void find_overflow_kernel(const __grid_constant__ FindOverflowKernel find) {
  const ParameterBatch::Tile tile = find.batch.tile(blockIdx.x);
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    // Every writer stores the same value, so no atomic is needed.
    if (is_overflow(load_as<float>(tile.view->grad, tile.view->grad_dtype, i)))
      *find.overflowed = 1;
  }
}

__global__ void squares_kernel(const __grid_constant__ SquaresKernel kernel) {
  const int64_t number = thread_index() / kWarpLanes;
  if (number >= kernel.batch.tiles()) return;
  const int lane = static_cast<int>(threadIdx.x) % kWarpLanes;
  const ParameterBatch::Tile tile = kernel.batch.tile(number);
  const float unscale = kernel.control.unscale();
  float squares = 0;
  for (int64_t i = tile.first + lane; i < tile.first + tile.count; i += kWarpLanes) {
    const float grad = load_as<float>(tile.view->grad, tile.view->grad_dtype, i) * unscale;
    squares += grad * grad;
  }
  squares = join_lanes(squares, kWarpLanes, [](float a, float b) { return a + b; });
  if (lane == 0) kernel.out[number] = squares;
}

}  // namespace

void FindOverflowKernel::run_cuda() const {
  launch(find_overflow_kernel, batch.tiles() * kBlockThreads, *this);
}

void SquaresKernel::run_cuda() const { launch(squares_kernel, batch.tiles() * kWarpLanes, *this); }

void EndStepKernel::run_cuda() const { launch_each(1, *this); }

}  // namespace gnn::detail
