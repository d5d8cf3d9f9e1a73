#pragma once

#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "options.h"

namespace gnn::conv {

/// Checks the options that all attention layers have, and returns them.
template <class Options>
Options checked_attention(std::string_view op, int64_t out_channels, const Options& options) {
  require_positive(op, "out_channels", out_channels);
  require_positive(op, "heads", options.heads);
  require_positive(op, "edge_dim", options.edge_dim.value_or(1));
  require_fraction(op, "dropout", options.dropout);
  return options;
}

/// [N, heads * channels] as [N, heads, channels].
inline Tensor split_heads(const Tensor& x, int64_t heads) {
  return x.reshape({x.size(0), heads, x.size(1) / heads});
}

inline Tensor merge_heads(const Tensor& x, bool concat) {
  return concat || x.size(1) == 1 ? flatten(x, 1) : mean(x, 1).to(x.dtype());
}

}  // namespace gnn::conv
