#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/dropout_edge.h>
#include <gnn/sparse/gather.h>

#include "sparse/src/edge_values.h"

namespace gnn {

KeptEdges dropout_edge(const EdgeIndex& edges, double p, const DropoutEdgeOptions& options) {
  GNN_CHECK(p >= 0 && p <= 1, "dropout_edge", "p must lie in [0, 1], got {}", p);
  if (!options.training || p == 0) return {edges, arange(edges.num_edges(), edges.device())};

  const Tensor kept = rand({edges.num_edges()}, edges.device()) >= p;
  const Tensor &source = edges.source(), &target = edges.target();
  if (!options.force_undirected) {
    const Tensor ids = mask_to_index(kept);
    return {
        detail::edges_between(source[ids], target[ids], edges.num_sources(), edges.num_targets()),
        ids};
  }
  const Tensor upward = mask_to_index(kept & (source <= target));
  const Tensor mirrored = mask_to_index(kept & (source < target));
  return {detail::edges_between(cat({source[upward], target[mirrored]}),
                                cat({target[upward], source[mirrored]}), edges.num_nodes(),
                                edges.num_nodes()),
          cat({upward, mirrored})};
}

}  // namespace gnn
