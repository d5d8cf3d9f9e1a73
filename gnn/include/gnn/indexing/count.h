#pragma once

// Counts and positions. Those whose size depends on the values wait for a GPU.

#include <gnn/core/tensor.h>

#include <optional>

namespace gnn {

/// The running sum along `dim`. Its type is that of sum(), and floating values add up in float64.
Tensor cumsum(const Tensor& x, int dim);

/// How often each number from 0 on occurs in a vector of integers, as int64. With `weights`, the
/// sum of those, in their type and with a gradient.
Tensor bincount(const Tensor& index, const Tensor& weights = {}, int64_t minlength = 0);

/// int64 [count, x.dim()]: the positions of the elements that are not zero, in row-major order.
Tensor nonzero(const Tensor& x);

/// Each slice along `dim` several times in a row. With no `dim`, `x` is flattened first. A tensor
/// of `repeats` has one count for each slice, or one for all.
Tensor repeat_interleave(const Tensor& x, int64_t repeats, std::optional<int> dim = {});
Tensor repeat_interleave(const Tensor& x, const Tensor& repeats, std::optional<int> dim = {});
/// Each position i, repeats[i] times: `{2, 0, 1}` gives `{0, 0, 2}`.
Tensor repeat_interleave(const Tensor& repeats);

/// int64 [..., num_classes]. With -1, there are as many classes as the largest index plus one.
Tensor one_hot(const Tensor& index, int64_t num_classes = -1);

}  // namespace gnn
