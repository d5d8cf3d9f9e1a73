#pragma once

#include <gnn/core/tensor.h>

#include <iosfwd>

namespace gnn {

/// Writes `tensor([1, 2.5], float32 [2] on cpu)`, with five significant digits. Of more than 1,000
/// elements, it shows the first and last three along each dimension.
std::ostream& operator<<(std::ostream& out, const Tensor& x);

}  // namespace gnn
