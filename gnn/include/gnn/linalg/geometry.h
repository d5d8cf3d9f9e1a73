#pragma once

// Lengths, angles and distances of vectors. Half types are computed in fp32. Where a length or a
// distance is 0, so is its gradient.

#include <gnn/core/tensor.h>

namespace gnn {

/// The cross product of the vectors of three elements along `dim`. The other dimensions broadcast.
Tensor cross(const Tensor& a, const Tensor& b, int dim = -1);

/// [..., P, R]: the `p`-norm of the difference of each row of a [..., P, M] and each of b [..., R,
/// M]. Any `p` but 2 stores all those differences.
Tensor cdist(const Tensor& a, const Tensor& b, double p = 2);

/// `x` divided by its `p`-norm along `dim`, or by `eps` if that is more.
Tensor normalize(const Tensor& x, double p = 2, int dim = 1, double eps = 1e-12);

/// The dot product along `dim` of the two, each normalised with `eps`. They broadcast.
Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim = 1, double eps = 1e-8);

}  // namespace gnn
