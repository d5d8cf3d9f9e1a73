#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/self_loops.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/divided_graph.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

Tensor loop_mask(const EdgeIndex& edges) { return edges.source() == edges.target(); }

const Tensor& other_than_loops(const EdgeIndex& edges) {
  return derived_from<Tensor>(edges.adjacency(), "other than loops",
                              [&] { return freeze(mask_to_index(~loop_mask(edges))); });
}

int64_t loop_count(const EdgeIndex& edges) {
  return std::min(edges.num_sources(), edges.num_targets());
}

EdgeIndex with_loops_after(const Tensor& sources, const Tensor& targets, const EdgeIndex& graph) {
  const Tensor nodes = arange(loop_count(graph), sources.device());
  return edges_between(cat({sources, nodes}), cat({targets, nodes}), graph.num_sources(),
                       graph.num_targets());
}

// For each edge of the result, the edge that it came from; num_edges for a new loop.
Tensor origins(const EdgeIndex& edges) {
  const Tensor loops = mask_to_index(loop_mask(edges));
  const auto [last, which] =
      scatter_max(loops, take_rows(edges.source(), loops), {.dim_size = loop_count(edges)});
  return freeze(
      cat({other_than_loops(edges), where(which == loops.numel(), edges.num_edges(), last)}));
}

Tensor with_filled_rows(const Tensor& values, int64_t rows, double fill_value) {
  return cat(
      {values, full(with_rows(values.shape(), rows), fill_value, values.dtype(), values.device())});
}

}  // namespace

WeightedEdges add_self_loops(const EdgeIndex& edges, const Tensor& edge_attr, double fill_value) {
  require_row_for_each_edge("add_self_loops", edges, edge_attr);
  if (is_partitioned(edges.adjacency()))
    return edit_partitioned_loops(edges, edge_attr, LoopEdit::Add, fill_value);
  const auto& looped = derived_from<EdgeIndex>(edges.adjacency(), "more loops", [&] {
    return with_loops_after(edges.source(), edges.target(), edges);
  });
  if (!edge_attr.defined()) return {looped, {}};
  return {looped, with_filled_rows(edge_attr, loop_count(edges), fill_value)};
}

WeightedEdges add_remaining_self_loops(const EdgeIndex& edges, const Tensor& edge_attr,
                                       double fill_value) {
  require_row_for_each_edge("add_remaining_self_loops", edges, edge_attr);
  if (is_partitioned(edges.adjacency()))
    return edit_partitioned_loops(edges, edge_attr, LoopEdit::AddRemaining, fill_value);
  const SparsePattern& pattern = edges.adjacency();
  const auto& looped = derived_from<EdgeIndex>(pattern, "one loop each", [&] {
    const Tensor kept = mask_to_index(~loop_mask(edges));
    return with_loops_after(take_rows(edges.source(), kept), take_rows(edges.target(), kept),
                            edges);
  });
  if (!edge_attr.defined()) return {looped, {}};
  const auto& from = derived_from<Tensor>(pattern, "loop origins", [&] { return origins(edges); });
  return {looped, gather(with_filled_rows(edge_attr, 1, fill_value), from)};
}

WeightedEdges remove_self_loops(const EdgeIndex& edges, const Tensor& edge_attr) {
  require_row_for_each_edge("remove_self_loops", edges, edge_attr);
  if (!contains_self_loops(edges)) return {edges, edge_attr};
  if (is_partitioned(edges.adjacency()))
    return edit_partitioned_loops(edges, edge_attr, LoopEdit::Remove);
  const Tensor& kept = other_than_loops(edges);
  const auto& rest = derived_from<EdgeIndex>(edges.adjacency(), "no loops", [&] {
    return edges_between(take_rows(edges.source(), kept), take_rows(edges.target(), kept),
                         edges.num_sources(), edges.num_targets());
  });
  return {rest, edge_attr.defined() ? gather(edge_attr, kept) : Tensor()};
}

bool contains_self_loops(const EdgeIndex& edges) {
  return derived_from<bool>(edges.adjacency(), "has loops", [&] {
    if (is_partitioned(edges.adjacency())) return has_partitioned_loops(edges);
    return any(loop_mask(edges)).item<bool>();
  });
}

}  // namespace gnn
