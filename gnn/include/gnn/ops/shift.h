#pragma once

// Copies of a tensor whose elements have moved, or have a border or zeros around them.

#include <gnn/ops/reduce.h>

namespace gnn {

/// Reverses the order along each of `dims`.
Tensor flip(const Tensor& x, const Dims& dims);

/// Moves the elements forward along each of `dims`; those that leave come in at the start. With no
/// `dims`, it rolls the flattened tensor.
Tensor roll(const Tensor& x, int64_t shift, const Dims& dims = {});
Tensor roll(const Tensor& x, const std::vector<int64_t>& shifts, const Dims& dims);

enum class PadMode { Constant, Reflect, Replicate, Circular };

struct PadOptions {
  PadMode mode = PadMode::Constant;
  double value = 0;
};

/// `widths` has what to add before and after the last dimension, then the one before it, and so on.
/// A negative width cuts.
Tensor pad(const Tensor& x, const std::vector<int64_t>& widths, const PadOptions& options = {});

/// Each matrix with zeros below, or above, the diagonal that is `diagonal` places right of the
/// main.
Tensor triu(const Tensor& x, int64_t diagonal = 0);
Tensor tril(const Tensor& x, int64_t diagonal = 0);

}  // namespace gnn
