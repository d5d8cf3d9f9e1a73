#include <gnn/indexing/count.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/clusters.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/self_loops.h>
#include <gnn/sparse/undirected.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

void require_clusters(std::string_view op, const Tensor& cluster, const Tensor& batch) {
  GNN_CHECK(cluster.defined() && is_integer(cluster.dtype()) && cluster.dim() == 1, op,
            "cluster must hold an integer for each node, got {}", describe(cluster));
  GNN_CHECK(!batch.defined() || (is_integer(batch.dtype()) && batch.shape() == cluster.shape() &&
                                 batch.device() == cluster.device()),
            op, "batch must hold an integer for each element of {}, got {}", describe(cluster),
            describe(batch));
}

PooledRows pool_rows(std::string_view op, Reduce reduce, const Tensor& cluster, const Tensor& x,
                     const Tensor& batch, const PoolXOptions& options) {
  require_clusters(op, cluster, batch);
  GNN_CHECK(x.defined() && x.dim() > 0 && x.size(0) == cluster.numel(), op,
            "needs a row for each of the {} nodes, got {}", cluster.numel(), describe(x));
  if (!options.size) {
    const Clusters clusters = consecutive_cluster(cluster, batch);
    return {scatter(x, clusters.index, {.dim_size = clusters.count(), .reduce = reduce}),
            clusters.batch};
  }
  const int64_t size = *options.size;
  const int64_t graphs = options.batch_size ? *options.batch_size
                         : batch.defined()  ? size_covering(batch)
                                            : 1;
  GNN_CHECK(size > 0 && graphs >= 0 && graphs <= kMaxIndex / size, op,
            "{} graphs of size {} are no count of rows below 2^31", graphs, size);
  const Tensor graph_of_row = repeat_interleave(arange(graphs, x.device()), size);
  const GroupsPtr rows = Groups::of(op, cluster, graphs * size);
  GNN_CHECK(!batch.defined() || all(take_rows(graph_of_row, rows->index()) == batch).item<bool>(),
            op, "a cluster lies outside the {} rows of its graph; size must be the number of cells",
            size);
  return {scatter(x, cluster, {.dim_size = graphs * size, .reduce = reduce}), graph_of_row};
}

}  // namespace

Clusters consecutive_cluster(const Tensor& cluster, const Tensor& batch) {
  require_clusters("consecutive_cluster", cluster, batch);
  if (!batch.defined()) {
    const Unique found = unique(cluster);
    return {found.inverse, zeros_like(found.counts)};
  }
  const Unique found = unique(stack({batch.to(DType::Int64), cluster.to(DType::Int64)}, 1), 0);
  return {found.inverse, found.values.select(1, 0).contiguous()};
}

WeightedEdges pool_edge(const Clusters& clusters, const EdgeIndex& edges, const Tensor& edge_attr,
                        Reduce reduce) {
  require_row_for_each_edge("pool_edge", edges, edge_attr);
  GNN_CHECK(clusters.index.shape() == Shape{edges.num_nodes()}, "pool_edge",
            "needs a cluster for each of the {} nodes, got {}", edges.num_nodes(),
            describe(clusters.index));
  const EdgeIndex joined =
      edges_between(clusters.index[edges.source()], clusters.index[edges.target()],
                    clusters.count(), clusters.count());
  const auto [between, values] = remove_self_loops(joined, edge_attr);
  return coalesce(between, values, reduce);
}

PooledRows max_pool_x(const Tensor& cluster, const Tensor& x, const Tensor& batch,
                      const PoolXOptions& options) {
  return pool_rows("max_pool_x", Reduce::Max, cluster, x, batch, options);
}

PooledRows avg_pool_x(const Tensor& cluster, const Tensor& x, const Tensor& batch,
                      const PoolXOptions& options) {
  return pool_rows("avg_pool_x", Reduce::Mean, cluster, x, batch, options);
}

}  // namespace gnn
