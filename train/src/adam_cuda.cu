// A block takes one tile of one parameter. The steps are counted in a launch of their own, because
// every block of a parameter reads its count.

#include "gnn/src/backend/launch.cuh"
#include "train/src/adam_kernel.h"

namespace gnn::detail {
namespace {

__global__ void count_steps_kernel(const __grid_constant__ AdamKernel adam) {
  if (thread_index() < adam.batch.size) adam.count_step(static_cast<int>(thread_index()));
}

__global__ void adam_kernel(const __grid_constant__ AdamKernel adam) {
  if (*adam.control.overflowed != 0) return;
  const ParameterBatch::Tile tile = adam.batch.tile(blockIdx.x);
  const ParameterView& view = *tile.view;
  const AdamRule rule = adam.rule_for(view);
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    const bool has_master = view.master != nullptr;
    const float weight =
        rule(has_master ? view.master[i] : load_as<float>(view.weight, view.dtype, i),
             load_as<float>(view.grad, view.dtype, i), view.state[0][i], view.state[1][i]);
    if (has_master) view.master[i] = weight;
    store_as(view.weight, view.dtype, i, weight);
  }
}

}  // namespace

void AdamKernel::run_cuda() const {
  launch(count_steps_kernel, batch.size, *this);
  launch(adam_kernel, batch.tiles() * kBlockThreads, *this);
}

}  // namespace gnn::detail
