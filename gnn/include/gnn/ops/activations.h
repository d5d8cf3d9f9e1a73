#pragma once

// The result has the input's floating type. Half types are computed in fp32 and rounded once.

#include <gnn/core/tensor.h>

namespace gnn {

/// max(x, 0). The gradient at 0 is 0.
Tensor relu(const Tensor& x);

/// x if it is positive, else negative_slope · x.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);

/// x if it is positive, else alpha · (exp(x) - 1).
Tensor elu(const Tensor& x, double alpha = 1);

/// x · Φ(x), with the exact normal distribution function.
Tensor gelu(const Tensor& x);

/// x · sigmoid(x).
Tensor silu(const Tensor& x);

Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);

/// log(1 + exp(beta · x)) / beta, and x itself where beta · x is above `threshold`.
Tensor softplus(const Tensor& x, double beta = 1, double threshold = 20);

}  // namespace gnn
