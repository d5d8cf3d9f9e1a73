#pragma once

// relu and dropout write into a temporary that nothing else can see. Layers' headers include this
// one, so `dropout(relu(conv(x, edges)))` holds one activation in place of three, and its backward
// pass is one kernel. Under an EpilogueGuard, both become part of the layer's last store. The
// results are those of the plain forms, except that after a ReLU an infinite gradient at a dropped
// element gives 0 and not NaN.

#include <gnn/ops/activations.h>
#include <gnn/ops/random.h>

namespace gnn {

Tensor relu(Tensor&& x);
Tensor dropout(Tensor&& x, double p = 0.5, bool training = true);

/// a + b, written into an operand that nothing else can see, if there is one. Pass a temporary, or
/// `std::move` a variable. Under an EpilogueGuard, the sum joins the product that gave the operand.
Tensor add_into(Tensor a, Tensor b);

}  // namespace gnn
