#pragma once

// Making parts, and making them whole. Every rank calls these.

#include <gnn/core/part.h>

namespace gnn {

/// Makes `rows` this rank's part of a tensor. `ids` has the place of each row in the whole, and the
/// ranks' ids together are 0 to the number of rows - 1, once each.
Tensor as_part(const Tensor& rows, const Tensor& ids);

// These two take a plain tensor too, as all of its own rows.

/// int64, read-only and on the host: the place of each local row in the whole.
Tensor row_ids(const Tensor& x);
/// The whole tensor on every rank, with a gradient.
Tensor gather_whole(const Tensor& x);

}  // namespace gnn
