#pragma once

#include <gnn/sparse/edge_index.h>

#include "sparse/internal/pattern.h"

namespace gnn::detail {

/// `values` may be undefined.
inline void require_row_for_each_edge(std::string_view op, const EdgeIndex& edges,
                                      const Tensor& values) {
  GNN_CHECK(!values.defined() || (values.dim() > 0 && values.size(0) == edges.num_edges() &&
                                  values.device() == edges.device()),
            op, "needs a row for each of the {} edges on {}, got {}", edges.num_edges(),
            to_string(edges.device()), describe(values));
}

/// Takes over two int64 vectors that nobody else changes.
inline EdgeIndex edges_between(const Tensor& sources, const Tensor& targets, int64_t num_sources,
                               int64_t num_targets) {
  return EdgeIndex({freeze(targets), freeze(sources), num_targets, num_sources});
}

}  // namespace gnn::detail
