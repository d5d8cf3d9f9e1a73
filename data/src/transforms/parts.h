#pragma once

// What several transforms need.

#include <gnn/core/require.h>

#include "data/internal/fields.h"

namespace gnn::detail {

/// For new numbers: float64 if any of the graph's features, positions or weights is, else fp32.
DType real_type(const Data& data);

/// Throws if there are none, or if the graph's fields disagree.
const EdgeIndex& checked_edges(std::string_view op, const Data& data);

/// `edge_weight` or ones, in the real_type().
Tensor weights_or_ones(std::string_view op, const Data& data);

/// The dense columns `more` after those of `old`, if that is defined, and in its type and layout.
Features with_columns(std::string_view op, const Features& old, const Tensor& more);

/// For a transform that replaces the edges, and would lose these.
void require_no_edge_fields(std::string_view op, const Data& data);

/// One label in a graph of one node counts as the graph's.
inline bool has_node_labels(const Data& data) {
  return data.num_nodes() > 1 && count_labels(data) == data.num_nodes();
}

}  // namespace gnn::detail
