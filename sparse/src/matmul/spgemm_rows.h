#pragma once

// Sparse times sparse on the CPU, a row at a time, by Gustavson's method. The operands are
// coalesced.

#include <gnn/sparse/pattern.h>

namespace gnn::detail {

SparsePattern product_pattern_by_rows(const SparsePattern& a, const SparsePattern& b);

/// Fills `out`, for `places` that are the whole product's. The three tensors are contiguous, and
/// all fp32 or all float64.
void product_values_by_rows(const SparsePattern& places, const SparsePattern& a, const Tensor& left,
                            const SparsePattern& b, const Tensor& right, const Tensor& out);

}  // namespace gnn::detail
