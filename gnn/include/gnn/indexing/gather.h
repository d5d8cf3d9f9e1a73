#pragma once

#include <gnn/core/tensor.h>

namespace gnn {

/// out[i] = x[index[i]] along `dim`, for a vector of integers. Half gradients sum in fp32.
Tensor index_select(const Tensor& x, int dim, const Tensor& index);

/// The rows of `x` that `index` names: index_select along dimension 0.
Tensor gather(const Tensor& x, const Tensor& index);

/// As torch.gather, element by element: along dimension 1, out[i][j] = x[i][index[i][j]].
Tensor gather(const Tensor& x, int dim, const Tensor& index);

/// A bool vector of `size` elements, true at the positions that `index` names.
Tensor index_to_mask(const Tensor& index, int64_t size);

/// The positions, as int64, at which a bool vector is true.
Tensor mask_to_index(const Tensor& mask);

}  // namespace gnn
