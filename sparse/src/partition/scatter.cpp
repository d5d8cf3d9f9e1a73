#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/scatter.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/src/partition/edge_ends.h"

namespace gnn::detail {
namespace {

/// The result is a part, with a row for each node.
Tensor scatter_to_nodes(const Tensor& values, const EdgeEnds& ends, Reduce reduce) {
  // Sums can be returned to the sources' owners, with no reversed graph.
  const bool returns = ends.are_sources && reduce == Reduce::Sum;
  const DividedGraph& graph = returns ? *ends.graph : ends.as_targets();
  const auto over = [&](const EdgeIndex& edges, const Tensor& own) {
    const EdgeIndex turned = returns ? edges.reversed() : edges;
    return scatter(own, turned.target(), {.dim_size = turned.num_targets(), .reduce = reduce});
  };
  const auto [inner, boundary] = graph.halves("scatter", values);
  Tensor of_inner = over(graph.inner, inner);
  const Tensor of_boundary = over(graph.boundary, boundary);
  if (!returns) return graph.joined_nodes(std::move(of_inner), of_boundary, /*is_sum=*/true);
  return make_part(graph.halo->nodes,
                   of_inner + return_rows(of_boundary, graph.senders, graph.nodes().count()));
}

}  // namespace

Tensor scatter_on_parts(const Tensor& values, const Tensor& index, int64_t size, Reduce reduce) {
  const EdgeEnds* ends = EdgeEnds::of(index);
  if (ends != nullptr && size == ends->graph->nodes().total())
    return scatter_to_nodes(values, *ends, reduce);
  const Tensor& part = is_part(index) ? index : values;
  if (reduce == Reduce::Mean && values.is_floating()) {
    const Tensor counts = scatter(ones_like(index), index, {.dim_size = size});
    const Tensor sums = scatter_on_parts(upcast(values), index, size, Reduce::Sum);
    return (sums / as_column(maximum(counts, 1).to(sums.dtype()), sums.dim())).to(values.dtype());
  }
  if (reduce != Reduce::Sum) refuse_part("scatter", part);
  const RowSet& rows = *rows_of(part);
  const Tensor own = rows_in("scatter", values, rows);
  return sum_of_ranks(scatter(own, rows_in("scatter", index, rows), {.dim_size = size}));
}

}  // namespace gnn::detail
