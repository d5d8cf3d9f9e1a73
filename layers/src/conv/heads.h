#pragma once

#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

namespace gnn::detail {

/// [N, heads * channels] as [N, heads, channels].
inline Tensor split_heads(const Tensor& x, int64_t heads) {
  return x.reshape({x.size(0), heads, x.size(1) / heads});
}

inline Tensor merge_heads(const Tensor& x, bool concat) {
  return concat || x.size(1) == 1 ? flatten(x, 1) : mean(x, 1).to(x.dtype());
}

}  // namespace gnn::detail
