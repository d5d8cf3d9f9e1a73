#pragma once

// What METIS cuts: an undirected graph whose nodes have several weights.

#include <gnn/datasets/partition.h>

#include <array>
#include <span>

namespace gnn::detail {

/// What a part should have its share of: nodes, incoming edges and training nodes.
using Load = std::array<int64_t, 3>;

inline constexpr int64_t kMaxParts = 1 << 20;

/// Throws unless a graph of `nodes` nodes can be cut so, and this build can do it.
void require_cuttable(std::string_view op, int64_t nodes, const PartitionOptions& options);

/// The part of each node, which has one of `loads`. An edge counts once each time that it is given.
std::vector<int32_t> cut_with_metis(std::span<const int64_t> sources,
                                    std::span<const int64_t> targets,
                                    const std::vector<Load>& loads,
                                    const PartitionOptions& options);

}  // namespace gnn::detail
