#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/self_loops.h>

#include "sparse/src/gather.h"
#include "sparse/src/pattern.h"

namespace gnn {
namespace {

using namespace detail;

Tensor other_than_loops(const EdgeIndex& edges) {
  return mask_to_index(edges.source() != edges.target());
}

EdgeIndex with_one_loop_each(const EdgeIndex& edges) {
  const Tensor kept = other_than_loops(edges);
  const Tensor nodes = arange(edges.num_nodes(), edges.device());
  const auto side = [&](const Tensor& ends) { return freeze(cat({take_rows(ends, kept), nodes})); };
  return EdgeIndex({side(edges.target()), side(edges.source()), nodes.numel(), nodes.numel()});
}

// For each edge of with_one_loop_each, the edge that it came from; num_edges for a new loop.
Tensor origins(const EdgeIndex& edges) {
  const Tensor loops = mask_to_index(edges.source() == edges.target());
  const std::vector<int64_t> positions = loops.to_vector<int64_t>();
  const std::vector<int64_t> nodes = take_rows(edges.source(), loops).to_vector<int64_t>();
  std::vector<int64_t> of_node(edges.num_nodes(), edges.num_edges());
  for (size_t i = 0; i < nodes.size(); ++i) of_node[nodes[i]] = positions[i];
  return freeze(cat({other_than_loops(edges), tensor(of_node).to(edges.device())}));
}

}  // namespace

WeightedEdges add_remaining_self_loops(const EdgeIndex& edges, const Tensor& edge_attr,
                                       double fill_value) {
  const SparsePattern& pattern = edges.adjacency();
  const auto& looped =
      derived_from<EdgeIndex>(pattern, "one loop each", [&] { return with_one_loop_each(edges); });
  if (!edge_attr.defined()) return {looped, {}};
  GNN_CHECK(edge_attr.dim() > 0 && edge_attr.size(0) == edges.num_edges() &&
                edge_attr.device() == edges.device(),
            "add_remaining_self_loops", "needs a row for each of the {} edges on {}, got {}",
            edges.num_edges(), to_string(edges.device()), describe(edge_attr));
  const Tensor fill =
      full(with_rows(edge_attr.shape(), 1), fill_value, edge_attr.dtype(), edges.device());
  const auto& from = derived_from<Tensor>(pattern, "loop origins", [&] { return origins(edges); });
  return {looped, gather(cat({edge_attr, fill}), from)};
}

}  // namespace gnn
