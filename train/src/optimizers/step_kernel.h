#pragma once

// The parts of an optimizer's step that every update rule shares. All that varies from step to step
// is in device memory, so a captured step replays correctly.
//
// A step is a check and then an update. In neither does a thread read what another writes, so they
// need no atomics, and no third launch to reset anything.

#include "gnn/internal/backend/math.h"
#include "train/src/optimizers/parameter_batch.h"

namespace gnn::detail {

inline constexpr float kSmallestLossScale = 0x1p-24F;
inline constexpr float kLargestLossScale = 0x1p24F;

/// It starts as zeros.
struct StepStatus {
  /// Steps take turns: each uses one flag, and clears the other.
  int32_t overflowed[2];
  /// The turn as the check reads it, and its copy for the update.
  int32_t next_turn, turn;
  double unscale;
  /// The last step was skipped for its gradient alone, and no lower loss scale will cure that.
  int32_t gradient_failed;

  GNN_HOST_DEVICE bool skips() const { return overflowed[turn] != 0; }
};

inline constexpr int64_t kStepStatusWords = sizeof(StepStatus) / sizeof(int32_t);

/// NaN, or so large that its square would make an optimizer's state infinite.
GNN_HOST_DEVICE bool is_overflow(float grad) { return !(fabsf(grad) < 0x1p63F); }

struct StepControl {
  StepStatus* status;
  const double* lr;              ///< of each group
  const double* clip = nullptr;  ///< null without clipping
  double share = 1;              ///< 1 over the number of accumulated gradients
  int64_t* skipped_steps = nullptr;
  /// Null without a Trainer. It is set to NaN if the gradient fails.
  void* loss = nullptr;
  DType loss_dtype = DType::Float32;
  /// fp16 gradients overflow now and then, and that is no failure.
  bool has_fp16 = false;
  float* loss_scale = nullptr;  ///< null without loss scaling
  int32_t* good_steps = nullptr;
  int32_t growth_interval = 0;

  GNN_HOST_DEVICE bool has_finite_loss() const {
    return loss == nullptr || fabs(load_as<double>(loss, loss_dtype, 0)) < INFINITY;
  }

  // For the check.
  GNN_HOST_DEVICE double exact_unscale() const {
    return loss_scale != nullptr ? share / *loss_scale : share;
  }
  GNN_HOST_DEVICE float unscale() const { return static_cast<float>(exact_unscale()); }
  GNN_HOST_DEVICE int32_t& overflow_flag() const { return status->overflowed[status->next_turn]; }
  GNN_HOST_DEVICE void begin_step() const {
    status->turn = status->next_turn;
    status->unscale = exact_unscale();
    if (!has_finite_loss()) overflow_flag() = 1;
  }

  // For the update.
  GNN_HOST_DEVICE double grad_factor() const {
    return clip != nullptr ? status->unscale * *clip : status->unscale;
  }
  GNN_HOST_DEVICE void end_step() const {
    const bool skips = status->skips();
    const bool may_pass = loss_scale != nullptr ? *loss_scale > kSmallestLossScale : has_fp16;
    const bool fails = skips && !may_pass && has_finite_loss();
    status->gradient_failed = fails ? 1 : 0;
    if (fails && loss != nullptr) store_as(loss, loss_dtype, 0, NAN);
    if (loss_scale != nullptr && skips) {
      *loss_scale = fmaxf(*loss_scale / 2, kSmallestLossScale);
      *good_steps = 0;
    } else if (loss_scale != nullptr && ++*good_steps >= growth_interval) {
      *loss_scale = fminf(*loss_scale * 2, kLargestLossScale);
      *good_steps = 0;
    }
    *skipped_steps += skips ? 1 : 0;
    status->next_turn = 1 - status->turn;
    status->overflowed[status->next_turn] = 0;
  }
};

/// The sum of the squares of each tile's unscaled gradients. It runs between check and update.
struct SquaresKernel {
  /// Gradients are first divided by this, so that the squares of any that pass the check add up to
  /// a finite sum. A power of two changes no digit.
  static constexpr float kUnit = 0x1p16F;

  ParameterBatch batch;
  const StepStatus* status;
  double* out;

  void run_cpu() const;
  void run_cuda() const;
};

// These two stand before and after a rule in tensor ops.

/// A gradient in fp32 or float64, unscaled and clipped. In a skipped step it is zero.
struct UnscaleKernel {
  StepControl control;
  const void* grad;
  DType grad_dtype;
  void* out;
  DType out_dtype;
  int64_t count;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const double value = load_as<double>(grad, grad_dtype, i) * control.grad_factor();
    store_as(out, out_dtype, i, control.status->skips() ? 0 : value);
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Rounds `values` into `out`, or into these rows of it, unless the step is skipped.
struct StoreKernel {
  const StepStatus* status;
  const void* values;
  DType values_dtype;  ///< the accumulator of `out_dtype`
  int64_t count;
  const int64_t* row_ids;  ///< null for the whole of `out`
  int64_t row_width;
  void* out;
  DType out_dtype;

  GNN_HOST_DEVICE int64_t place_of(int64_t i) const {
    return row_ids != nullptr ? row_ids[i / row_width] * row_width + i % row_width : i;
  }
  GNN_HOST_DEVICE void operator()(int64_t i) const {
    if (!status->skips())
      store_as(out, out_dtype, place_of(i), load_as<double>(values, values_dtype, i));
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
