#pragma once

// relu writes into a temporary that nothing else can see, and dropout does so straight after a relu
// that records a gradient. Layers' headers include this one, so `dropout(relu(conv(x, edges)))`
// holds one activation in place of three, and its backward pass is one kernel. The results are
// those of the plain forms, except that an infinite gradient at a dropped element gives 0 and not
// NaN.

#include <gnn/ops/activations.h>
#include <gnn/ops/random.h>

namespace gnn {

Tensor relu(Tensor&& x);
Tensor dropout(Tensor&& x, double p = 0.5, bool training = true);

}  // namespace gnn
