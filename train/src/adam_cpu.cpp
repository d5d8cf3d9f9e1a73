#include "gnn/src/backend/parallel.h"
#include "gnn/src/backend/tiles.h"
#include "train/src/adam_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/src/adam_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

void update_tile(const AdamKernel& adam, int64_t number) {
  const auto [view, first, count] = adam.batch.tile(number);
  HWY_ALIGN float grad_buffer[kTile];
  HWY_ALIGN float weight_buffer[kTile];
  const float* grad = read_tile(view->grad, view->dtype, first, count, grad_buffer);
  const bool is_rounded = view->dtype != DType::Float32;
  float* weight = weight_buffer;
  if (view->master != nullptr) {
    weight = view->master + first;
  } else if (is_rounded) {
    widen(view->weight, view->dtype, first, 1, count, weight);
  } else {
    weight = static_cast<float*>(view->weight) + first;
  }
  const AdamRule rule = adam.rule_for(*view);
  float* first_moment = view->state[0] + first;
  float* second_moment = view->state[1] + first;
  const int64_t size = count;  // OpenMP cannot see a structured binding
#pragma omp simd
  for (int64_t i = 0; i < size; ++i) {
    weight[i] = rule(weight[i], grad[i], first_moment[i], second_moment[i]);
  }
  if (is_rounded) narrow(weight, count, view->weight, view->dtype, first, 1);
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnn::detail {

HWY_EXPORT(update_tile);

void AdamKernel::run_cpu() const {
  if (*control.overflowed != 0) return;
  for (int i = 0; i < batch.size; ++i) count_step(i);
  parallel_for(batch.tiles(), items_per_task(kTile), [&](int64_t begin, int64_t end) {
    for (int64_t number = begin; number < end; ++number) {
      HWY_DYNAMIC_DISPATCH(update_tile)(*this, number);
    }
  });
}

}  // namespace gnn::detail
#endif
