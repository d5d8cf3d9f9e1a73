#pragma once

#include <gnn/core/tensor.h>
#include <gnn/sparse/reduce.h>

#include <optional>

namespace gnn {

struct ScatterOptions {
  int dim = 0;
  /// The result's size along `dim`; by default the largest index plus one.
  std::optional<int64_t> dim_size = {};
  Reduce reduce = Reduce::Sum;
};

/// out[g] = the reduction of all src[i] with index[i] == g. It is computed in fp32 and rounded
/// once, with the same bits on every run and thread count.
Tensor scatter(const Tensor& src, const Tensor& index, const ScatterOptions& options = {});

}  // namespace gnn
