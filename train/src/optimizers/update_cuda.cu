// A block takes one tile of one gradient. The grid's first threads also take one parameter each.
// Every block of a parameter reads its factors, so the check sets them, a launch ahead.

#include <algorithm>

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

// It updates the parameters that are computed in T. The launch for float also counts the step.
template <class Rule, class T>
__global__ void update_kernel(const __grid_constant__ UpdateOperands update, Rule rule,
                              bool ends_step) {
  constexpr bool kIsDouble = std::is_same_v<T, double>;
  if (ends_step && thread_index() == 0) update.control.end_step();
  if (update.control.status->skips()) return;
  if (!kIsDouble) update.count_step(thread_index());
  if (blockIdx.x >= update.batch.tiles()) return;
  const GradientTile tile = update.batch.tile(blockIdx.x);
  const ParameterView view = *tile.view;
  if (view.step == nullptr || (view.dtype == DType::Float64) != kIsDouble) return;
  const Rates<T> rates = update.rates_of<T>(view);
  const auto factor = static_cast<T>(update.control.grad_factor());
  auto* master = static_cast<T*>(view.master);
  for (int64_t i = tile.first + threadIdx.x; i < tile.first + tile.count; i += kBlockThreads) {
    const int64_t at = tile.place_of(i);
    const T weight =
        rule(rates, master != nullptr ? master[at] : load_as<T>(view.weight, view.dtype, at),
             load_as<T>(tile.grad, tile.grad_dtype, i) * factor, {view.state, at});
    if (master != nullptr) master[at] = weight;
    store_as(view.weight, view.dtype, at, weight);
  }
}

template <class Rule>
void launch_check(const UpdateOperands& update, const Rule& rule) {
  launch(find_overflow_kernel<Rule>, threads_for(update.batch), update, rule);
}

template <class Rule>
void launch_update(const UpdateOperands& update, const Rule& rule, bool ends_step) {
  const ParameterBatch& batch = update.batch;
  if (std::count(batch.grad_dtypes, batch.grad_dtypes + batch.size, DType::Float64) > 0)
    launch(update_kernel<Rule, double>, threads_for(batch), update, rule, false);
  launch(update_kernel<Rule, float>, threads_for(batch), update, rule, ends_step);
}

}  // namespace

void FindOverflowKernel::run_cuda() const {
  std::visit([&](const auto& chosen) { launch_check(operands, chosen); }, rule.chosen);
}

void UpdateKernel::run_cuda() const {
  std::visit([&](const auto& chosen) { launch_update(operands, chosen, ends_step); }, rule.chosen);
}

}  // namespace gnn::detail
