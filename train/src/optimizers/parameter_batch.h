#pragma once

// Parameters and their gradients as an optimizer's kernels take them.

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// How often a parameter was updated, and two factors that its rule derives from that.
struct StepCount {
  int64_t steps;
  double factor[2];
};

inline constexpr int64_t kStepCountWords = sizeof(StepCount) / sizeof(int64_t);
inline constexpr int kMaxStates = 3;

/// What stays the same from step to step.
struct ParameterView {
  /// Null for a table on the host, whose gradient a GPU checks but does not apply.
  StepCount* step;
  void* weight;
  void* master;             ///< null if the weight is its own
  void* state[kMaxStates];  ///< in the accumulator of `dtype`
  int64_t count;            ///< of the weight's elements
  int64_t row_width;
  double weight_decay;
  int32_t group;
  DType dtype;
  int32_t rows_slot = -1;  ///< if its gradient is row-sparse: its place in its batch's `rows`

  bool operator==(const ParameterView&) const = default;
};

/// Neighbouring elements of one gradient.
struct GradientTile {
  const ParameterView* view;
  const void* grad;
  DType grad_dtype;
  const int64_t* row_ids;  ///< null if the gradient is dense
  int64_t grad_count;      ///< of the whole gradient's elements
  int64_t first, count;

  /// Where in the weight and its state the gradient's element `i` belongs.
  GNN_HOST_DEVICE int64_t place_of(int64_t i) const {
    const int64_t width = view->row_width;
    return row_ids != nullptr ? row_ids[i / width] * width + i % width : i;
  }
};

/// As many gradients as fit in a kernel's arguments, cut into tiles, so that one launch has all.
/// Their addresses change with each step, and arguments reach a GPU with no copy to wait for.
struct ParameterBatch {
  static constexpr int kCapacity = 280;
  static constexpr int kRowSparseCapacity = 8;
  static constexpr int64_t kTileSize = 1024;
  /// The type of a gradient that a parameter lacks in this step.
  static constexpr DType kNoGradient = DType::Bool;

  struct Rows {
    const int64_t* ids;
    int64_t grad_count;
  };

  const ParameterView* views = nullptr;  ///< in the memory of the kernel's device
  int size = 0;
  const void* grads[kCapacity] = {};
  int32_t first_tile[kCapacity + 1] = {};
  DType grad_dtypes[kCapacity] = {};
  Rows rows[kRowSparseCapacity] = {};
  /// Of all its gradients, for a profile.
  int64_t grad_count = 0, grad_bytes = 0;

  GNN_HOST_DEVICE int64_t tiles() const { return first_tile[size]; }

  /// Null if there is no parameter `i`, or if this step does not update it here.
  GNN_HOST_DEVICE StepCount* step_count(int64_t i) const {
    return i < size && grad_dtypes[i] != kNoGradient ? views[i].step : nullptr;
  }

  GNN_HOST_DEVICE GradientTile tile(int64_t number) const {
    int i = 0;
    for (int end = size; end - i > 1;) {
      const int middle = (i + end) / 2;
      (first_tile[middle] <= number ? i : end) = middle;
    }
    const ParameterView& view = views[i];
    const Rows own = view.rows_slot < 0 ? Rows{nullptr, view.count} : rows[view.rows_slot];
    const int64_t first = (number - first_tile[i]) * kTileSize;
    const int64_t count = smaller(int64_t{kTileSize}, own.grad_count - first);
    return {&view, grads[i], grad_dtypes[i], own.ids, own.grad_count, first, count};
  }
};

}  // namespace gnn::detail
