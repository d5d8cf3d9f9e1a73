#pragma once

// Dense products of half types sum in fp32. Autocast casts their inputs; otherwise the types must
// agree.

#include <gnn/core/tensor.h>

namespace gnn {

/// [m, k] times [k, n]. As in NumPy, leading dimensions are a batch that broadcasts, and a vector
/// counts as a row on the left and a column on the right.
Tensor matmul(const Tensor& a, const Tensor& b);

/// A sum of products in Einstein's notation, as `einsum("bij,bjk->bik", {a, b})`, with `...` for
/// dimensions that broadcast. The floating operands are multiplied from left to right.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

/// x Wᵀ + bias, for x [..., in], weight [out, in] and an optional bias [out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace gnn
