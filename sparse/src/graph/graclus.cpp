// Visiting the nodes in turn is the same as going through the edges by their source's turn and then
// by weight, and taking each whose ends are both free.

#include <gnn/indexing/put.h>
#include <gnn/indexing/sampling.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/clusters.h>
#include <gnn/sparse/laplacian.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/self_loops.h>

#include "gnn/internal/indexing/gather.h"

namespace gnn {
namespace {

using namespace detail;

Tensor match_in_turn(const Tensor& sources, const Tensor& targets, int64_t nodes) {
  Tensor cluster = arange(nodes);
  auto* of_node = address<int64_t>(cluster);
  const auto *source = address<int64_t>(sources), *target = address<int64_t>(targets);
  std::vector<bool> is_taken(nodes);
  for (int64_t e = 0, count = sources.numel(); e < count; ++e) {
    const auto [low, high] = std::minmax(source[e], target[e]);
    if (is_taken[low] || is_taken[high]) continue;
    is_taken[low] = is_taken[high] = true;
    of_node[high] = low;
  }
  return cluster;
}

// The same pairs on a GPU: an edge that comes first at both its ends need not wait for any other.
Tensor match_in_rounds(Tensor sources, Tensor targets, int64_t nodes) {
  Tensor cluster = arange(nodes, sources.device());
  while (sources.numel() > 0) {
    const Tensor turn = arange(sources.numel(), sources.device());
    const Tensor first = scatter(cat({turn, turn}), cat({sources, targets}),
                                 {.dim_size = nodes, .reduce = Reduce::Min});
    const Tensor wins =
        mask_to_index((take_rows(first, sources) == turn) & (take_rows(first, targets) == turn));
    const Tensor a = take_rows(sources, wins), b = take_rows(targets, wins);
    cluster = index_put(cluster, {maximum(a, b)}, minimum(a, b));
    const Tensor is_taken = index_to_mask(cat({a, b}), nodes);
    const Tensor left =
        mask_to_index(~(take_rows(is_taken, sources) | take_rows(is_taken, targets)));
    sources = take_rows(sources, left);
    targets = take_rows(targets, left);
  }
  return cluster;
}

}  // namespace

Tensor graclus(const EdgeIndex& edges, const Tensor& weight) {
  require_edge_weights("graclus", edges, weight);
  GNN_CHECK(!weight.defined() || !any(isnan(weight)).item<bool>(), "graclus", "a weight is NaN");
  const Device device = edges.device();
  const auto [links, weights] = remove_self_loops(
      edges, weight.defined() ? weight.detach() : rand({edges.num_edges()}, device));
  const Tensor by_weight = argsort(weights, 0, /*descending=*/true);
  const Tensor turns = take_rows(randperm(edges.num_nodes(), device), links.source());
  const Tensor order = take_rows(by_weight, argsort(take_rows(turns, by_weight)));
  const Tensor sources = take_rows(links.source(), order),
               targets = take_rows(links.target(), order);
  return device.is_cuda() ? match_in_rounds(sources, targets, edges.num_nodes())
                          : match_in_turn(sources, targets, edges.num_nodes());
}

Tensor normalized_cut(const EdgeIndex& edges, const Tensor& edge_attr) {
  GNN_CHECK(edge_attr.defined(), "normalized_cut", "needs a value for each edge");
  require_edge_weights("normalized_cut", edges, edge_attr);
  const Tensor share =
      reciprocal(degree(edges.target(), edges.num_nodes(), accumulator_of(edge_attr.dtype())));
  return (edge_attr * (share[edges.source()] + share[edges.target()])).to(edge_attr.dtype());
}

}  // namespace gnn
