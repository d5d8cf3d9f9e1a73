#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/self_loops.h>

#include "gnn/internal/indexing/gather.h"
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

}  // namespace gnn
