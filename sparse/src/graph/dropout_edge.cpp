#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/dropout_edge.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/coalesce.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

/// For each edge, a number below that of the edges, which all between its two nodes share.
const Tensor& pair_of_each(const EdgeIndex& edges) {
  return derived_from<Tensor>(edges.adjacency(), "pair of each", [&] {
    const Tensor &source = edges.source(), &target = edges.target();
    return place_of_entries(
        {minimum(source, target), maximum(source, target), edges.num_nodes(), edges.num_nodes()});
  });
}

}  // namespace

KeptEdges dropout_edge(const EdgeIndex& edges, double p, const DropoutEdgeOptions& options) {
  GNN_CHECK(p >= 0 && p <= 1, "dropout_edge", "p must lie in [0, 1], got {}", p);
  if (!options.training || p == 0) return {edges, arange(edges.num_edges(), edges.device())};

  Tensor draws = rand({edges.num_edges()}, edges.device());
  if (options.force_undirected) draws = take_rows(draws, pair_of_each(edges));
  const Tensor ids = mask_to_index(draws >= p);
  return {edges_between(edges.source()[ids], edges.target()[ids], edges.num_sources(),
                        edges.num_targets()),
          ids};
}

}  // namespace gnn
