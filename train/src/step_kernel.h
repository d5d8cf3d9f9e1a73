#pragma once

// The parts of an optimizer's step that every update rule shares. All that varies from step to step
// is in device memory, so a captured step replays correctly.

#include "gnn/src/backend/math.h"
#include "gnn/src/backend/scalars.h"

namespace gnn::detail {

inline constexpr float kSmallestLossScale = 0x1p-24F;
inline constexpr float kLargestLossScale = 0x1p24F;

struct StepControl {
  const float* lr;            ///< of each group
  const float* loss_scale;    ///< null without loss scaling
  const float* clip;          ///< null without clipping
  const int32_t* overflowed;  ///< set while a step is being skipped
  float share;                ///< 1 over the number of accumulated gradients

  GNN_HOST_DEVICE float unscale() const {
    return loss_scale != nullptr ? share / *loss_scale : share;
  }
  GNN_HOST_DEVICE float grad_factor() const {
    return clip != nullptr ? unscale() * *clip : unscale();
  }
};

/// How often a parameter was updated, and two factors that its rule derives from that.
struct StepCount {
  int64_t steps;
  float factor[2];
};

inline constexpr int64_t kStepCountWords = sizeof(StepCount) / sizeof(int64_t);
inline constexpr int kMaxStates = 3;

struct ParameterView {
  void* weight;
  const void* grad;
  int64_t count;  ///< of the gradient's elements
  float* master;  ///< null if the weight is its own
  float* state[kMaxStates];
  StepCount* step;
  const int64_t* row_ids;  ///< null if the gradient is dense
  int64_t row_width;
  int32_t group;
  float weight_decay;
  DType dtype, grad_dtype;

  /// Where in the weight and its state the gradient's element `i` belongs.
  GNN_HOST_DEVICE int64_t place_of(int64_t i) const {
    return row_ids != nullptr ? row_ids[i / row_width] * row_width + i % row_width : i;
  }
};

/// As many parameters as fit in a kernel's arguments, cut into tiles, so that one launch has all.
struct ParameterBatch {
  static constexpr int kCapacity = 32;
  static constexpr int64_t kTileSize = 1024;

  int size = 0;
  ParameterView views[kCapacity] = {};
  int64_t first_tile[kCapacity + 1] = {};

  struct Tile {
    const ParameterView* view;
    int64_t first, count;
  };

  void add(const ParameterView& view) {
    views[size] = view;
    first_tile[size + 1] = first_tile[size] + ceil_div(view.count, kTileSize);
    ++size;
  }

  GNN_HOST_DEVICE int64_t tiles() const { return first_tile[size]; }

  GNN_HOST_DEVICE Tile tile(int64_t number) const {
    int i = 0;
    while (first_tile[i + 1] <= number) ++i;
    const int64_t first = (number - first_tile[i]) * kTileSize;
    return {&views[i], first, smaller(int64_t{kTileSize}, views[i].count - first)};
  }
};

GNN_HOST_DEVICE bool is_overflow(float grad) { return !(fabsf(grad) < INFINITY); }

/// Sets the flag if any gradient is infinite or NaN.
struct FindOverflowKernel {
  ParameterBatch batch;
  int32_t* overflowed;

  void run_cpu() const;
  void run_cuda() const;
};

/// The sum of the squares of each tile's unscaled gradients.
struct SquaresKernel {
  ParameterBatch batch;
  StepControl control;
  float* out;

  void run_cpu() const;
  void run_cuda() const;
};

/// Ends a step that was checked for overflow: adapts the loss scale and clears the flag.
struct EndStepKernel {
  int32_t* overflowed;
  int64_t* skipped_steps;
  float* loss_scale;  ///< null without loss scaling
  int32_t* good_steps;
  int32_t growth_interval;

  GNN_HOST_DEVICE void operator()(int64_t) const {
    if (loss_scale != nullptr && *overflowed != 0) {
      *loss_scale = fmaxf(*loss_scale / 2, kSmallestLossScale);
      *good_steps = 0;
    } else if (loss_scale != nullptr && ++*good_steps >= growth_interval) {
      *loss_scale = fminf(*loss_scale * 2, kLargestLossScale);
      *good_steps = 0;
    }
    *skipped_steps += *overflowed != 0 ? 1 : 0;
    *overflowed = 0;
  }

  void run_cpu() const { (*this)(0); }
  void run_cuda() const;
};

}  // namespace gnn::detail
