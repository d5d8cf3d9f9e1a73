#pragma once

#include <gnn/sparse/edge_index.h>

namespace gnn {

enum class Connection {
  Weak,    ///< paths may take edges in either direction
  Strong,  ///< each node of a component reaches each other along the edges
};

/// int64 [nodes]: each node's component. They are numbered in the order of their first nodes. It
/// runs on the host.
Tensor connected_components(const EdgeIndex& edges, Connection connection = Connection::Weak);

}  // namespace gnn
