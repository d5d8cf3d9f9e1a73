#include <atomic>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/backend/tiles.h"
#include "train/src/optimizers/update_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/src/optimizers/update_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Neighbouring elements of a parameter, from `at` on.
template <class T>
struct Run {
  const ParameterView& view;
  Rates<T> rates;
  T grad_factor;
  const T* grad;
  T* weight;
  int64_t at, count;
};

template <class Rule, class T>
void follow(const Rule rule, const Run<T> run) {
  void* const state[kMaxStates] = {run.view.state[0], run.view.state[1], run.view.state[2]};
#pragma omp simd
  for (int64_t i = 0; i < run.count; ++i) {
    run.weight[i] =
        rule(run.rates, run.weight[i], run.grad[i] * run.grad_factor, {state, run.at + i});
  }
}

template <class T, size_t... Index>
void follow_chosen(const UpdateRule& rule, const Run<T>& run, std::index_sequence<Index...>) {
  ((rule.chosen.index() == Index ? follow(*std::get_if<Index>(&rule.chosen), run) : void()), ...);
}

template <class T>
void update_run(const UpdateKernel& kernel, const ParameterView& view, const T* grad, int64_t at,
                int64_t count) {
  HWY_ALIGN T buffer[kTile];
  const bool is_rounded = view.dtype != dtype_of<T>();
  T* weight = buffer;
  if (view.master != nullptr) {
    weight = static_cast<T*>(view.master) + at;
  } else if (is_rounded) {
    upcast_elements(view.weight, view.dtype, at, 1, count, weight);
  } else {
    weight = static_cast<T*>(view.weight) + at;
  }
  const UpdateOperands& update = kernel.operands;
  follow_chosen<T>(kernel.rule,
                   {view, update.rates_of<T>(view), static_cast<T>(update.control.grad_factor()),
                    grad, weight, at, count},
                   std::make_index_sequence<std::variant_size_v<decltype(UpdateRule::chosen)>>());
  if (is_rounded) downcast_elements(weight, count, view.weight, view.dtype, at, 1);
}

// The rows of a large table are in no cache, and too short for the hardware to foresee.
template <class T>
void prefetch_row(const GradientTile& tile, int64_t row) {
  const ParameterView& view = *tile.view;
  constexpr int64_t kLine = 64 / sizeof(T);
  if (row * view.row_width >= tile.grad_count) return;
  const int64_t at = tile.row_ids[row] * view.row_width;
  for (int64_t i = at; i < at + std::min(view.row_width, 16 * kLine); i += kLine) {
    __builtin_prefetch(static_cast<char*>(view.weight) + i * size_of(view.dtype), 1);
    for (const void* array : {view.master, view.state[0], view.state[1], view.state[2]}) {
      if (array != nullptr) __builtin_prefetch(static_cast<const T*>(array) + i, 1);
    }
  }
}

template <class T>
void update_tile_in(const UpdateKernel& kernel, const GradientTile& tile) {
  constexpr int64_t kRowsAhead = 2;
  const ParameterView& view = *tile.view;
  HWY_ALIGN T buffer[kTile];
  const T* grad = read_tile(tile.grad, tile.grad_dtype, tile.first, tile.count, buffer);
  if (tile.row_ids == nullptr) return update_run(kernel, view, grad, tile.first, tile.count);
  for (int64_t done = 0; done < tile.count;) {
    const int64_t i = tile.first + done;
    const int64_t in_row = std::min(tile.count - done, view.row_width - i % view.row_width);
    prefetch_row<T>(tile, i / view.row_width + kRowsAhead);
    update_run(kernel, view, grad + done, tile.place_of(i), in_row);
    done += in_row;
  }
}

void update_tile(const UpdateKernel& kernel, int64_t number) {
  const GradientTile tile = kernel.operands.batch.tile(number);
  with_real_type(tile.view->dtype, [&]<class T>() { update_tile_in<T>(kernel, tile); });
}

bool has_overflow(const GradientTile& tile, float unscale) {
  HWY_ALIGN float buffer[kTile];
  const float* grad = read_tile(tile.grad, tile.grad_dtype, tile.first, tile.count, buffer);
  int found = 0;
  for (int64_t i = 0; i < tile.count; ++i)
    found |= static_cast<int>(is_overflow(grad[i] * unscale));
  return found != 0;
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(update_tile);
HWY_EXPORT(has_overflow);

void FindOverflowKernel::run_cpu() const {
  const StepControl& control = operands.control;
  control.begin_step();
  parallel_for(operands.batch.tiles(), items_per_task(kTile / 4), [&](int64_t begin, int64_t end) {
    for (int64_t number = begin; number < end; ++number) {
      if (HWY_DYNAMIC_DISPATCH(has_overflow)(operands.batch.tile(number), control.unscale())) {
        std::atomic_ref(control.overflow_flag()).store(1, std::memory_order_relaxed);
      }
    }
  });
}

// It sets the factors itself, since the check of a table on the host runs on a GPU.
void UpdateKernel::run_cpu() const {
  if (ends_step) operands.control.end_step();
  if (operands.control.status->skips()) return;
  for (int i = 0; i < operands.batch.size; ++i) {
    std::visit([&](const auto& chosen) { operands.set_factors(chosen, i); }, rule.chosen);
    operands.count_step(i);
  }
  parallel_for(operands.batch.tiles(), items_per_task(kTile), [&](int64_t begin, int64_t end) {
    for (int64_t number = begin; number < end; ++number) {
      HWY_DYNAMIC_DISPATCH(update_tile)(*this, number);
    }
  });
}

}  // namespace gnn::detail
#endif
