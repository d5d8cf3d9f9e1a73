#pragma once

// The names of a typed graph's parts, which its data and its layers share.

#include <gnn/sparse/edge_index.h>

#include <compare>
#include <map>
#include <string>
#include <vector>

namespace gnn {

/// A relation, as `{"user", "buys", "item"}`.
struct EdgeType {
  std::string source, relation, target;

  auto operator<=>(const EdgeType&) const = default;
};

/// "user__buys__item".
inline std::string to_string(const EdgeType& type) {
  return type.source + "__" + type.relation + "__" + type.target;
}

/// A graph's types, in the order in which they were added. Layers lay out their weights by it.
struct Metadata {
  std::vector<std::string> node_types;
  std::vector<EdgeType> edge_types;
};

/// PyG's x_dict, edge_index_dict and edge_attr_dict.
using TensorDict = std::map<std::string, Tensor>;
using EdgeIndexDict = std::map<EdgeType, EdgeIndex>;
using EdgeTensorDict = std::map<EdgeType, Tensor>;

}  // namespace gnn
