#pragma once

#include <gnn/ops/in_place.h>

#include "gnn/src/backend/philox.h"

namespace gnn::detail {

/// Whether a result of `x`'s shape and type can take its memory.
bool can_overwrite(const Tensor& x);

/// a + b, for a `b` that broadcasts to `a`.
Tensor add_into(Tensor a, const Tensor& b);

/// `value` times `scale` where `gate` is positive, and 0 elsewhere: the gradient of a ReLU. Outside
/// a second derivative, it overwrites a `value` that only the caller holds.
Tensor pass_if_positive(const Tensor& value, const Tensor& gate, double scale);

/// Runs the dropout kernel, whose `out` may be `x`. Returns the factor of the elements that stay.
float drop_into(const Tensor& out, const Tensor& x, double p, const RandomKey& key);

}  // namespace gnn::detail
