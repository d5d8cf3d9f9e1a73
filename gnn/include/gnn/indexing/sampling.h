#pragma once

// Random choices, as int64. Like the numbers of random.h, they do not depend on the device.

#include <gnn/core/tensor.h>

namespace gnn {

/// Uniform in [low, high), or in [0, high).
Tensor randint(int64_t low, int64_t high, Shape shape, Device device = {});
Tensor randint(int64_t high, Shape shape, Device device = {});

/// 0 to count - 1 in a random order.
Tensor randperm(int64_t count, Device device = {});

/// Draws positions along the last dimension of a vector or a matrix, in proportion to `weights`,
/// which are finite and not negative. A weight of zero is never drawn.
Tensor multinomial(const Tensor& weights, int64_t num_samples, bool replacement = false);

}  // namespace gnn
