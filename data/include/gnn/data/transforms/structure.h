#pragma once

// Transforms that add or remove nodes.

#include <gnn/data/transform.h>
#include <gnn/sparse/components.h>

namespace gnn {

/// Appends a node, with an edge from every other node and then one to every other. The edge
/// attribute "edge_type" gives those two new types. They weigh 1, and all else that is new is 0.
/// From Gilmer et al., "Neural Message Passing for Quantum Chemistry" (2017).
struct VirtualNode : Transform {
  VirtualNode();
};

/// Keeps the nodes of the largest components, in their order. Of equal ones it keeps the first.
struct LargestConnectedComponents : Transform {
  explicit LargestConnectedComponents(int64_t num_components = 1,
                                      Connection connection = Connection::Weak);
};

}  // namespace gnn
