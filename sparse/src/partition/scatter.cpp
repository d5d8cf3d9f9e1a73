#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/src/partition/edge_ends.h"

namespace gnn::detail {
namespace {

/// The result is a part, with a row for each node.
Tensor scatter_to_nodes(const Tensor& values, const EdgeEnds& ends, Reduce reduce) {
  const DividedGraph& graph = *ends.graph;
  const auto over = [&](const EdgeIndex& edges, const Tensor& own) {
    return scatter(own, ends.in(edges),
                   {.dim_size = ends.are_sources ? edges.num_sources() : edges.num_targets(),
                    .reduce = reduce});
  };
  const auto [inner, boundary] = graph.halves("scatter", values);
  Tensor of_inner = over(graph.inner, inner);
  const Tensor of_boundary = over(graph.boundary, boundary);
  if (!ends.are_sources) return graph.joined_nodes(std::move(of_inner), of_boundary, true);
  return make_part(graph.halo->nodes,
                   of_inner + return_rows(of_boundary, graph.senders, graph.nodes().count()));
}

}  // namespace

Tensor scatter_on_parts(const Tensor& values, const Tensor& index, int64_t size, Reduce reduce) {
  const EdgeEnds* ends = EdgeEnds::of(index);
  if (ends != nullptr && size != ends->graph->nodes().total()) {
    fail("scatter", "over the edges of a partitioned graph, dim_size must be its {} nodes, got {}",
         ends->graph->nodes().total(), size);
  }
  if (ends != nullptr && (!ends->are_sources || reduce == Reduce::Sum))
    return scatter_to_nodes(values, *ends, reduce);
  const Tensor& part = is_part(index) ? index : values;
  if (reduce == Reduce::Mean && values.is_floating()) {
    const Tensor counts = scatter_on_parts(ones_like(index), index, size, Reduce::Sum);
    const Tensor sums = scatter_on_parts(upcast(values), index, size, Reduce::Sum);
    return (sums / as_column(maximum(counts, 1).to(sums.dtype()), sums.dim())).to(values.dtype());
  }
  if (reduce != Reduce::Sum) refuse_part("scatter", part);
  const RowSet& rows = *rows_of(part);
  const Tensor own = rows_in("scatter", values, rows);
  return sum_of_ranks(scatter(own, rows_in("scatter", index, rows), {.dim_size = size}));
}

}  // namespace gnn::detail
