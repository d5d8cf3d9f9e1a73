#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/undirected.h>

#include "sparse/internal/coalesce.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

namespace {

EdgeIndex with_reverses(const EdgeIndex& edges) {
  return edges_between(cat({edges.source(), edges.target()}), cat({edges.target(), edges.source()}),
                       edges.num_nodes(), edges.num_nodes());
}

}  // namespace

WeightedEdges coalesce(const EdgeIndex& edges, const Tensor& edge_attr, Reduce reduce) {
  require_row_for_each_edge("coalesce", edges, edge_attr);
  const SparsePattern by_source = edges.adjacency().t();
  return {EdgeIndex(coalesced(by_source).t()),
          edge_attr.defined() ? coalesced_values(by_source, edge_attr, reduce) : Tensor()};
}

WeightedEdges to_undirected(const EdgeIndex& edges, const Tensor& edge_attr, Reduce reduce) {
  require_row_for_each_edge("to_undirected", edges, edge_attr);
  return coalesce(with_reverses(edges),
                  edge_attr.defined() ? cat({edge_attr, edge_attr}) : Tensor(), reduce);
}

bool is_undirected(const EdgeIndex& edges) {
  if (edges.num_sources() != edges.num_targets()) return false;
  const Tensor one_each = ones({edges.num_edges()}, DType::Int64, edges.device());
  return all(coalesce(with_reverses(edges), cat({one_each, -one_each})).edge_attr == 0)
      .item<bool>();
}

}  // namespace gnn
