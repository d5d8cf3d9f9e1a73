// A block takes one tile of one gradient. The steps are counted in a launch of their own, because
// every block of a parameter reads its count.

#include "gnn/src/backend/launch.cuh"
#include "train/src/update_kernel.h"

namespace gnn::detail {
namespace {

template <class Rule>
__global__ void count_steps_kernel(const __grid_constant__ UpdateOperands update, Rule rule) {
  if (thread_index() < update.batch.size) update.count_step(rule, static_cast<int>(thread_index()));
}

template <class Rule>
__global__ void update_kernel(const __grid_constant__ UpdateOperands update, Rule rule) {
  if (*update.control.overflowed != 0) return;
  const ParameterBatch::Tile tile = update.batch.tile(blockIdx.x);
  const ParameterView& view = *tile.view;
  const Rates rates = update.rates_of(view);
  const float factor = update.control.grad_factor();
  const bool has_master = view.master != nullptr;
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    const int64_t at = view.place_of(i);
    const float weight =
        rule(rates, has_master ? view.master[at] : load_as<float>(view.weight, view.dtype, at),
             load_as<float>(view.grad, view.grad_dtype, i) * factor, {view.state, at});
    if (has_master) view.master[at] = weight;
    store_as(view.weight, view.dtype, at, weight);
  }
}

template <class Rule>
void launch_update(const UpdateOperands& update, const Rule& rule) {
  launch(count_steps_kernel<Rule>, update.batch.size, update, rule);
  launch(update_kernel<Rule>, update.batch.tiles() * kBlockThreads, update, rule);
}

}  // namespace

void UpdateKernel::run_cuda() const {
  std::visit([&](const auto& chosen) { launch_update(operands, chosen); }, rule);
}

}  // namespace gnn::detail
