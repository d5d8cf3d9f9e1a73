// A block takes one tile of one gradient. The grid's first threads also take one parameter each.
// Every block of a parameter reads its factors, so the check sets them, a launch ahead.

#include "gnn/internal/backend/launch.cuh"
#include "train/src/optimizers/update_kernel.h"

namespace gnn::detail {
namespace {

int64_t threads_for(const ParameterBatch& batch) {
  const int64_t for_tiles = batch.tiles() * kBlockThreads;
  return for_tiles > batch.size ? for_tiles : batch.size + 1;
}

template <class Rule>
__global__ void find_overflow_kernel(const __grid_constant__ UpdateOperands update, Rule rule) {
  if (thread_index() == 0) update.control.begin_step();
  update.set_factors(rule, thread_index());
  if (blockIdx.x >= update.batch.tiles()) return;
  const GradientTile tile = update.batch.tile(blockIdx.x);
  const float unscale = update.control.unscale();
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    // Every writer stores the same value, so no atomic is needed.
    if (is_overflow(load_as<float>(tile.grad, tile.grad_dtype, i) * unscale)) {
      update.control.overflow_flag() = 1;
    }
  }
}

template <class Rule>
__global__ void update_kernel(const __grid_constant__ UpdateOperands update, Rule rule,
                              bool ends_step) {
  if (ends_step && thread_index() == 0) update.control.end_step();
  if (update.control.status->skips()) return;
  update.count_step(thread_index());
  if (blockIdx.x >= update.batch.tiles()) return;
  const GradientTile tile = update.batch.tile(blockIdx.x);
  const ParameterView view = *tile.view;
  if (view.step == nullptr) return;
  const Rates rates = update.rates_of(view);
  const float factor = update.control.grad_factor();
  const bool has_master = view.master != nullptr;
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    const int64_t at = tile.place_of(i);
    const float weight =
        rule(rates, has_master ? view.master[at] : load_as<float>(view.weight, view.dtype, at),
             load_as<float>(tile.grad, tile.grad_dtype, i) * factor, {view.state, at});
    if (has_master) view.master[at] = weight;
    store_as(view.weight, view.dtype, at, weight);
  }
}

template <class Rule>
void launch_check(const UpdateOperands& update, const Rule& rule) {
  launch(find_overflow_kernel<Rule>, threads_for(update.batch), update, rule);
}

template <class Rule>
void launch_update(const UpdateOperands& update, const Rule& rule, bool ends_step) {
  launch(update_kernel<Rule>, threads_for(update.batch), update, rule, ends_step);
}

}  // namespace

void FindOverflowKernel::run_cuda() const {
  std::visit([&](const auto& chosen) { launch_check(operands, chosen); }, rule.chosen);
}

void UpdateKernel::run_cuda() const {
  std::visit([&](const auto& chosen) { launch_update(operands, chosen, ends_step); }, rule.chosen);
}

}  // namespace gnn::detail
