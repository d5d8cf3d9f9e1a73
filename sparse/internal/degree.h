#pragma once

#include <gnn/sparse/edge_index.h>

#include <string_view>

namespace gnn::detail {

/// The edges' weights in D^-1/2 A D^-1/2, where a degree of 0 gives 0. Throws if one is negative.
Tensor normalized_by_degree(std::string_view op, const EdgeIndex& edges, const Tensor& weights,
                            const Tensor& degree);

}  // namespace gnn::detail
