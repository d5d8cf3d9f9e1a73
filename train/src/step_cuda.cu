// A block takes one tile of one parameter.

#include "gnn/src/backend/launch.cuh"
#include "train/src/step_kernel.h"

namespace gnn::detail {
namespace {

__global__ void find_overflow_kernel(const __grid_constant__ FindOverflowKernel find) {
  const ParameterBatch::Tile tile = find.batch.tile(blockIdx.x);
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    // Every writer stores the same value, so no atomic is needed.
    if (is_overflow(load_as<float>(tile.view->grad, tile.view->dtype, i))) *find.overflowed = 1;
  }
}

}  // namespace

void FindOverflowKernel::run_cuda() const {
  launch(find_overflow_kernel, batch.tiles() * kBlockThreads, *this);
}

void EndStepKernel::run_cuda() const { launch_each(1, *this); }

}  // namespace gnn::detail
