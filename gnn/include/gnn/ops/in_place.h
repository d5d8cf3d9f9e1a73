#pragma once

// Given a temporary that nothing else can see, these write into its memory. The results are those
// of the plain forms. Layers' headers include this one, so `dropout(relu(conv(x, edges)))` holds
// one activation in place of three, and its backward pass is one kernel.

#include <gnn/ops/activations.h>
#include <gnn/ops/random.h>

namespace gnn {

Tensor relu(Tensor&& x);
Tensor dropout(Tensor&& x, double p = 0.5, bool training = true);

}  // namespace gnn
