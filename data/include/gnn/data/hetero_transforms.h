#pragma once

#include <gnn/data/hetero_data.h>

namespace gnn {

struct ToUndirectedOptions {
  /// A relation within one node type gains its missing reverses itself, and no "rev_" relation.
  bool merge = true;
};

/// PyG's ToUndirected. {"user", "buys", "item"} gains {"item", "rev_buys", "user"}, unless that
/// exists. The two share their edges, in the same order, and their attributes.
[[nodiscard]] HeteroData to_undirected(HeteroData data, const ToUndirectedOptions& options = {});

/// Appends the reverse of each edge that has none, with the same attributes. Unlike in PyG, edges
/// are never summed, since a sum of times or ratings means nothing.
[[nodiscard]] Data to_undirected(const Data& data);

struct AddMetaPathsOptions {
  bool drop_orig_edge_types = false;
  /// Of the relations to drop, keeps those within one node type.
  bool keep_same_node_type = false;
  bool drop_unconnected_node_types = false;
  /// `edge_weight` counts the paths, each as the product of its edges' weights.
  bool weighted = false;
};

/// PyG's AddMetaPaths. Path i, of two or more relations, becomes {first type, "metapath_i", last
/// type}, with one edge for each pair of nodes that it joins.
[[nodiscard]] HeteroData add_metapaths(HeteroData data,
                                       const std::vector<std::vector<EdgeType>>& metapaths,
                                       const AddMetaPathsOptions& options = {});

}  // namespace gnn
