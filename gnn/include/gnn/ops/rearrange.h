#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// A view whose dimension i is `x`'s dimension dims[i].
Tensor permute(const Tensor& x, const std::vector<int>& dims);

/// Merges the dimensions from `start_dim` to `end_dim`, both included. It copies if reshape() does.
Tensor flatten(const Tensor& x, int start_dim = 0, int end_dim = -1);

/// Views of `size` elements along `dim`; the last may be shorter.
std::vector<Tensor> split(const Tensor& x, int64_t size, int dim = 0);

/// Views of these sizes, which must add up to that of `dim`.
std::vector<Tensor> split(const Tensor& x, const std::vector<int64_t>& sizes, int dim = 0);

/// split() into parts of size(dim) / `chunks`, rounded up. That may give fewer than `chunks`.
std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int dim = 0);

/// A view for each position along `dim`, without that dimension.
std::vector<Tensor> unbind(const Tensor& x, int dim = 0);

}  // namespace gnn
