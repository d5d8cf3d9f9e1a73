#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/self_loops.h>
#include <gnn/sparse/sparse_matrix.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/internal/degree.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/scatter.h"

namespace gnn {

using namespace detail;

WeightedEdges get_laplacian(const EdgeIndex& edges, const Tensor& edge_weight,
                            LaplacianNorm normalization, DType dtype) {
  require_edge_weights("get_laplacian", edges, edge_weight);
  const auto [plain, given] = remove_self_loops(edges, edge_weight);
  const DType wide = promote_types(dtype, DType::Float32);
  Tensor weights = given.defined() ? given.to(promote_types(given.dtype(), wide))
                                   : ones({plain.num_edges()}, wide, edges.device());
  const Tensor sums = scatter_groups(weights, col_groups(plain.adjacency()), Reduce::Sum);
  const EdgeIndex looped = add_self_loops(plain).edge_index;
  if (normalization == LaplacianNorm::None) return {looped, cat({-weights, sums})};

  if (normalization == LaplacianNorm::Sym) {
    weights = normalized_by_degree("get_laplacian", plain, weights, sums);
  } else {
    weights *= gather(where(sums == 0, 0, 1 / where(sums == 0, 1, sums)), plain.source());
  }
  return {looped, cat({-weights, ones_like(sums)})};
}

Tensor laplacian_eigenvector_pe(const EdgeIndex& edges, int64_t k, const Tensor& edge_weight) {
  constexpr std::string_view kOp = "laplacian_eigenvector_pe";
  constexpr int64_t kMaxNodes = 2048;
  const int64_t nodes = edges.num_nodes();
  GNN_CHECK(k >= 0, kOp, "k is negative: {}", k);
  GNN_CHECK(nodes <= kMaxNodes, kOp,
            "it decomposes a dense matrix, so it takes up to {} nodes, got {}", kMaxNodes, nodes);
  if (nodes == 0) return zeros({0, k}, DType::Float32, edges.device());
  const auto [entries, weights] = get_laplacian(edges, edge_weight, LaplacianNorm::Sym);
  const Tensor laplacian = SparseMatrix(entries.adjacency(), weights.detach()).to_dense();
  GNN_CHECK(amax(abs(laplacian - laplacian.t())).item() < 1e-5, kOp,
            "the graph or its weights are not symmetric; use to_undirected first");

  const Tensor vectors = linalg::eigh(laplacian).eigenvectors.slice(1, 1, k + 1);
  const Tensor signs = sign(gather(vectors, 0, argmax(abs(vectors), 0, true)));
  return cat(
      {vectors * signs, zeros({nodes, k - vectors.size(1)}, vectors.dtype(), edges.device())}, 1);
}

}  // namespace gnn
