#pragma once

// How elementwise ops on a temporary join the kernel that produces it. Nothing here has a gradient.

#include <gnn/core/tensor.h>

#include <functional>
#include <optional>

#include "gnn/internal/ops/epilogue_kernel.h"

namespace gnn::detail {

/// An Epilogue that keeps its tensors alive. They are contiguous, and of the result's type.
struct EpilogueSteps {
  Tensor addend = {}, bias = {};
  bool relu = false;
  std::optional<DropMask> mask = {};
  Tensor gate = {};
  float gate_scale = 1;

  Epilogue view() const;
};

/// Launches a kernel that writes `out`, and takes out of `steps` those that it has applied.
using Producer = std::function<void(const Tensor& out, EpilogueSteps& steps)>;

/// Has `producer` write the new, contiguous tensor `out`, in rows of `width` elements: at once, or
/// under an EpilogueGuard when the result is needed. `inputs` are what it reads that a user could
/// change.
void produce(const Tensor& out, int64_t width, std::initializer_list<Tensor> inputs,
             Producer producer);

/// Whether the kernel that writes `x` is still waiting, so that a step could join it.
bool awaits_epilogue(const Tensor& x);

/// Applies one step in place, to a contiguous tensor that only the caller can see.
void append_step(const Tensor& x, const EpilogueSteps& step);

/// The sum of each of the last `columns` elements of a contiguous tensor's rows, over `divisor`, in
/// one pass with the steps that still wait.
Tensor column_sums(const Tensor& x, int64_t columns, DType dtype, float divisor);

}  // namespace gnn::detail
