#pragma once

#include <gnn/data/hetero_data.h>
#include <gnn/sparse/negative_sampling.h>

namespace gnn {

/// Pairs of a node of the relation's source type and one of its target type, which it does not
/// link.
inline Tensor negative_sampling(const HeteroData& data, const EdgeType& type,
                                NegativeSamplingOptions options = {}) {
  options.bipartite = type.source != type.target;
  return negative_sampling(data[type].edge_index, options);
}

}  // namespace gnn
