#pragma once

// Transforms that give nodes features. With `cat`, those follow the columns of `x`, and otherwise
// they replace them. They are fp32, or float64 in a graph of that type, unless `x` sets the type.

#include <gnn/data/transform.h>

namespace gnn {

struct ConstantOptions {
  bool cat = true;
};

/// One feature that is `value` at every node.
struct Constant : Transform {
  explicit Constant(double value = 1, const ConstantOptions& options = {});
};

struct OneHotDegreeOptions {
  /// Counts the edges that reach a node, and not those that leave it.
  bool in_degree = false;
  bool cat = true;
};

/// max_degree + 1 features, of which that of the node's degree is 1. A larger degree throws.
struct OneHotDegree : Transform {
  explicit OneHotDegree(int64_t max_degree, const OneHotDegreeOptions& options = {});
};

/// The node attributes "x1" to "xK", dense and of the shape of `x`: xi = (D^-1/2 A D^-1/2)^i x.
/// From Frasca et al., "SIGN: Scalable Inception Graph Neural Networks" (2020).
struct SIGN : Transform {
  explicit SIGN(int64_t K);
};

/// [nodes, walk_length]: the chance that a random walk from a node is back there after 1, 2, ...
/// steps. It takes each edge in proportion to `edge_weight`. With an empty `attr_name` the result
/// joins `x`. From Dwivedi et al., "Graph Neural Networks with Learnable Structural and Positional
/// Representations" (2022).
struct AddRandomWalkPE : Transform {
  explicit AddRandomWalkPE(int64_t walk_length, const std::string& attr_name = "random_walk_pe");
};

/// laplacian_eigenvector_pe, with a random sign for each of the `k` vectors, as in PyG. With an
/// empty `attr_name` the result joins `x`. From Dwivedi et al., "Benchmarking Graph Neural
/// Networks" (2020).
struct AddLaplacianEigenvectorPE : Transform {
  explicit AddLaplacianEigenvectorPE(int64_t k,
                                     const std::string& attr_name = "laplacian_eigenvector_pe");
};

}  // namespace gnn
