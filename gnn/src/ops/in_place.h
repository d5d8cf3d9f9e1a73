#pragma once

#include <gnn/ops/in_place.h>

#include "gnn/src/backend/philox.h"

namespace gnn::detail {

/// a + b, for a `b` that broadcasts to `a`.
Tensor add_into(Tensor a, const Tensor& b);

/// Runs the dropout kernel, whose `out` may be `x`. Returns the factor of the elements that stay.
float drop_into(const Tensor& out, const Tensor& x, double p, const RandomKey& key);

}  // namespace gnn::detail
