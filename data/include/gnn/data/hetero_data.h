#pragma once

// A graph with several types of node and edge. docs/typed-graphs.md has the whole picture.

#include <gnn/data/link_data.h>
#include <gnn/sparse/edge_type.h>

#include <optional>

namespace gnn {

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they know the added fields.

/// The nodes of one type: a Data with no edges. `y` and the masks have a row for each node.
struct NodeStore : Data {
  /// For nodes that have no field to count them by.
  void set_num_nodes(int64_t count);
  /// Throws if the store cannot tell. HeteroData::num_nodes also asks the relations.
  int64_t num_nodes() const;
  /// What set_num_nodes was given.
  std::optional<int64_t> given_num_nodes = {};

  /// From a loader, as in SampledBatch. Types without seeds have a `batch_size` of 0.
  int64_t batch_size = 0;
  Tensor n_id = {}, input_id = {};
  std::vector<int64_t> num_sampled_nodes = {};
  /// int64: each node's graph in a HeteroBatch, or its seed in a disjoint sample.
  Tensor batch = {};
  /// int64 [graphs + 1], in a HeteroBatch: where each graph's nodes start.
  Tensor ptr = {};

  [[nodiscard]] NodeStore to(Device device) const;
  [[nodiscard]] NodeStore to(DType dtype) const;
};

/// The edges of one relation: a Data with no nodes. Its `edge_index` is bipartite, from the nodes
/// of the source type to those of the target type, and each type counts from 0.
struct EdgeStore : LinkData {
  /// From a loader, as in SampledBatch.
  Tensor e_id = {}, input_id = {};
  std::vector<int64_t> num_sampled_edges = {};

  [[nodiscard]] EdgeStore to(Device device) const;
  [[nodiscard]] EdgeStore to(DType dtype) const;
};

// NOLINTEND(bugprone-derived-method-shadowing-base-method)

/// A store for each type of node, and one for each relation.
///
///     shop["user"].x = users;
///     shop[{"user", "buys", "item"}].edge_index = gnn::EdgeIndex(pairs, num_users, num_items);
class HeteroData {
 public:
  /// These add a type that is new, and a relation adds its two node types. References stay valid as
  /// types are added. A const HeteroData throws for a type that it lacks.
  NodeStore& operator[](const std::string& type);
  EdgeStore& operator[](const EdgeType& type);
  const NodeStore& operator[](const std::string& type) const;
  const EdgeStore& operator[](const EdgeType& type) const;
  bool has(const std::string& type) const { return nodes_.contains(type); }
  bool has(const EdgeType& type) const { return edges_.contains(type); }
  /// A node type takes its relations with it.
  void erase(const std::string& type);
  void erase(const EdgeType& type);

  /// An attribute of the whole graph, such as its label. As in Data, it has one row.
  Tensor& graph(const std::string& name) { return graph_store_.graph(name); }
  const Tensor& graph(const std::string& name) const { return graph_store_.graph(name); }
  /// Holds those attributes, and nothing else.
  Data& graph_store() { return graph_store_; }
  const Data& graph_store() const { return graph_store_; }

  /// In the order in which they were added.
  const Metadata& metadata() const { return metadata_; }
  const std::vector<std::string>& node_types() const { return metadata_.node_types; }
  const std::vector<EdgeType>& edge_types() const { return metadata_.edge_types; }

  /// From the type's store, or else from one of its relations.
  int64_t num_nodes(const std::string& type) const;
  /// Of all types.
  int64_t num_nodes() const;
  int64_t num_edges() const;

  /// Each has the types for which that field is defined. x_dict needs dense features.
  TensorDict x_dict() const;
  EdgeIndexDict edge_index_dict() const;
  EdgeTensorDict edge_weight_dict() const;
  EdgeTensorDict edge_attr_dict() const;
  std::map<std::string, int64_t> num_nodes_dict() const;

  /// The other relations that hold this one's edges turned round: that with "rev_" added to its
  /// name or taken from it, and any whose pairs of nodes are exactly the reversed ones.
  std::vector<EdgeType> reverses_of(const EdgeType& type) const;

  /// Throws unless each relation has an `edge_index`, and all stores agree in their counts.
  void validate() const;

  /// For each type named, the nodes that a mask or an index with no repeats picks, numbered in its
  /// order; all nodes of the other types; and the edges and links among them.
  [[nodiscard]] HeteroData subgraph(const TensorDict& nodes) const;
  /// All nodes, and for each relation named only the edges that a mask or an index picks.
  [[nodiscard]] HeteroData edge_subgraph(const EdgeTensorDict& edges) const;

  /// One graph of all nodes and edges, type after type. node("node_type") and edge("edge_type")
  /// give each one's position in metadata(). `x` and `edge_attr` are padded with zeros to the
  /// widest. Where a type lacks another field, a weight is 1, a mask false, an integer -1, and the
  /// rest NaN.
  Data to_homogeneous() const;

  /// As those of Data.
  [[nodiscard]] HeteroData to(Device device) const;
  [[nodiscard]] HeteroData to(DType dtype) const;

 private:
  template <class Target>
  HeteroData converted(Target target) const;

  Metadata metadata_;
  std::map<std::string, NodeStore> nodes_;
  std::map<EdgeType, EdgeStore> edges_;
  Data graph_store_;
};

}  // namespace gnn
