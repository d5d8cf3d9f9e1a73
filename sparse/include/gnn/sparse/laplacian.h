#pragma once

#include <gnn/sparse/edge_index.h>

#include <optional>

namespace gnn {

/// How often each node occurs in `index`: `degree(edges.target(), n)` counts incoming edges. By
/// default there are as many nodes as the largest index plus one.
Tensor degree(const Tensor& index, std::optional<int64_t> num_nodes = {},
              DType dtype = DType::Float32);

enum class LaplacianNorm {
  None,  ///< D - A
  Sym,   ///< I - D^-1/2 A D^-1/2
  Rw,    ///< I - D^-1 A
};

/// The Laplacian's entries: the graph's edges other than self-loops, and then a
/// self-loop for each node. As in PyG, an edge goes from its row to its column, and D sums each
/// row. The weights are fp32, unless `edge_weight` or `dtype` is float64.
WeightedEdges get_laplacian(const EdgeIndex& edges, const Tensor& edge_weight = {},
                            LaplacianNorm normalization = LaplacianNorm::None,
                            DType dtype = DType::Float32);

/// A positional encoding: [nodes, k], the eigenvectors of the symmetric normalised Laplacian for
/// its k smallest eigenvalues after the first. With `batch`, each graph gets its own. If a graph
/// has too few nodes for k, the rest are 0. Each vector's largest element in magnitude is positive.
///
/// The graph must be undirected, with no negative weight. Each connected component has an
/// eigenvalue 0, and those of larger components come first. It runs on the host, in double, and the
/// result is fp32 unless the weights are float64.
Tensor laplacian_eigenvector_pe(const EdgeIndex& edges, int64_t k, const Tensor& edge_weight = {},
                                const Tensor& batch = {});

}  // namespace gnn
