#pragma once

#include <gnn/indexing/gather.h>
#include <gnn/layers/global_pool.h>

namespace gnn::detail {

/// For each row of `x`, the mean of its graph's rows. With no `batch` that is one row for all.
inline Tensor mean_of_own_graph(const Tensor& x, const Tensor& batch) {
  const Tensor means = global_mean_pool(x, batch);
  return batch.defined() ? gather(means, batch) : means;
}

}  // namespace gnn::detail
