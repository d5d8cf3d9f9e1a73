#pragma once

#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/features.h>

#include <map>
#include <string>

namespace gnn {

/// What the rows of an attribute stand for. Nothing is guessed from a shape.
enum class Owner {
  Node,
  Edge,
  Graph,  ///< one row for each graph; a single number counts as [1]
  /// Integers that name nodes, as triangles [3, count] do. The last dimension lists the items. They
  /// follow their nodes to new numbers, and an item is left out if one of its nodes is.
  NodeIndex,
};

/// One graph, with PyG's field names. Any field may be undefined, the edges too. Batches, loaders,
/// subgraphs and files carry all fields and attributes.
///
///     data.node("charge") = q;  data.edge("time") = t;  data.graph("energy") = e;
struct Data {
  Features x = {};
  EdgeIndex edge_index = {};
  Tensor edge_weight = {};
  Tensor edge_attr = {};
  Tensor y = {};
  Tensor train_mask = {};
  Tensor val_mask = {};
  Tensor test_mask = {};
  /// A row for each node.
  Tensor pos = {}, time = {};
  /// Your own, by owner and name. An undefined one counts as absent.
  std::map<std::pair<Owner, std::string>, Tensor> attributes = {};

  /// The attribute of this name, which has only letters, digits and '_'. The name of one of this
  /// owner's fields, such as "pos", gives that field. A const Data throws if there is none.
  Tensor& attribute(Owner owner, const std::string& name);
  const Tensor& attribute(Owner owner, const std::string& name) const;
  bool has(Owner owner, const std::string& name) const;

  Tensor& node(const std::string& name) { return attribute(Owner::Node, name); }
  Tensor& edge(const std::string& name) { return attribute(Owner::Edge, name); }
  Tensor& graph(const std::string& name) { return attribute(Owner::Graph, name); }
  Tensor& node_index(const std::string& name) { return attribute(Owner::NodeIndex, name); }
  const Tensor& node(const std::string& name) const { return attribute(Owner::Node, name); }
  const Tensor& edge(const std::string& name) const { return attribute(Owner::Edge, name); }
  const Tensor& graph(const std::string& name) const { return attribute(Owner::Graph, name); }
  const Tensor& node_index(const std::string& name) const {
    return attribute(Owner::NodeIndex, name);
  }

  int64_t num_nodes() const;
  int64_t num_edges() const { return edge_index.defined() ? edge_index.num_edges() : 0; }
  int64_t num_features() const { return x.defined() ? x.size(-1) : 0; }
  /// The largest integer label plus one.
  int64_t num_classes() const;

  /// The nodes that a mask or an index with no repeats picks, numbered in its order, and the edges
  /// among them.
  [[nodiscard]] Data subgraph(const Tensor& nodes) const;
  /// All nodes, and the edges that a mask or an index picks.
  [[nodiscard]] Data edge_subgraph(const Tensor& edges) const;

  [[nodiscard]] Data to(Device device) const;
  /// Casts what is floating, except any field or attribute named "time". Only `x` and the edge
  /// values become half: `y`, `pos` and your own attributes would lose too much.
  [[nodiscard]] Data to(DType dtype) const;
};

}  // namespace gnn
