#pragma once

// Order, under PyTorch's names. Sorts are stable, and NaN counts as the largest value. A tensor may
// have up to 2^31 - 1 elements.

#include <gnn/core/tensor.h>

#include <optional>

namespace gnn {

struct ValuesAndIndices {
  Tensor values;   ///< with a gradient
  Tensor indices;  ///< int64: where along the dimension each value stood
};

ValuesAndIndices sort(const Tensor& x, int dim = -1, bool descending = false);
Tensor argsort(const Tensor& x, int dim = -1, bool descending = false);

/// The `k` largest or smallest along `dim`, in order. Of equal values, the first are taken.
ValuesAndIndices topk(const Tensor& x, int64_t k, int dim = -1, bool largest = true);

struct Unique {
  Tensor values;   ///< ascending, with no gradient
  Tensor inverse;  ///< int64: the position in `values` of each element, or slice, of `x`
  Tensor counts;   ///< int64: how often each of `values` occurs
};

/// The distinct elements, or with a `dim` the distinct slices along it. No two NaN are equal.
///
///     const auto [edges, inverse, counts] = gnn::unique(edge_index.to_tensor(), 1);
Unique unique(const Tensor& x, std::optional<int> dim = {});

/// For each of `values`, the first position along the last dimension of `sorted` at which it could
/// be inserted, or with `right` the last. `sorted` is a vector, or has the leading sizes of
/// `values`.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, bool right = false);

}  // namespace gnn
