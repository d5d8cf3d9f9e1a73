#pragma once

// Elementwise computation with broadcasting, and no gradient.

#include <gnn/core/operand.h>

#include <string_view>

#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail {

/// Checks the operands against each other, picks the result's type, and computes it.
Tensor map(std::string_view op, const functor::Any& functor, std::initializer_list<Operand> inputs);

/// Writes into `out`, in its type and strides. The inputs must broadcast to its shape and lie on
/// its device; one may be `out` itself, but none may overlap it otherwise.
void map_into(const Tensor& out, const functor::Any& functor,
              std::initializer_list<Operand> inputs);

/// Writes first, first + 1, ... into a contiguous tensor.
void count_into(const Tensor& out, int64_t first);

/// Arrays of one compute type, for CPU kernels that apply functors within their own tiles.
struct MapRuns {
  void* out;
  const void* in[3];
  int64_t count;
  /// The inputs whose bit is set in `repeating` start again after `period` elements.
  int64_t period;
  unsigned repeating = 0;
};

using MapFunction = void (*)(const MapRuns&);
MapFunction map_function(const functor::Any& functor, DType compute_type);

}  // namespace gnn::detail
