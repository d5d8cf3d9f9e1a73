#pragma once

// Random numbers come from Philox, keyed by the seed, the count of random ops since seeding, and
// the element. They do not depend on the device or the thread count.

#include <gnn/core/tensor.h>

namespace gnn {

/// Seeds the process's generator. Its seed is 0 at the start.
void manual_seed(uint64_t seed);

/// fp32, uniform in [0, 1).
Tensor rand(Shape shape, Device device = {});

/// fp32, standard normal.
Tensor randn(Shape shape, Device device = {});

/// In training, zeroes each element with probability `p`, which is resolved to 1 / 65,536, and
/// divides the others by 1 - p. The mask is not stored: the backward pass draws it again.
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true);

}  // namespace gnn
