#pragma once

// A part is a tensor whose rows the ranks have divided, such as the features of a partitioned
// graph.
//
// It has the shape of the whole tensor, and holds only this rank's rows. An op on it gives what it
// would give on the whole, or throws. Any other tensor that meets a part must be the same on all
// ranks, and all ranks must run the same ops. See docs/partitioned-models.md.

#include <gnn/core/tensor.h>

namespace gnn {

/// False for an undefined tensor.
bool is_part(const Tensor& x);

/// This rank's rows as a plain tensor, with no copy and with a gradient. A plain tensor is
/// returned as it is.
Tensor local_rows(const Tensor& x);
/// Makes `rows` a part that is divided as `like` is. If that is plain, so is the result.
Tensor part_like(const Tensor& like, const Tensor& rows);

}  // namespace gnn
