#include <gnn/data/cluster_pool.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/clusters.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/segment.h>

#include "data/internal/fields.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

using namespace detail;

Batch coarsened(std::string_view op, Reduce reduce, const Tensor& cluster, const Batch& data) {
  require_consistent(op, data);
  GNN_CHECK(cluster.defined() && cluster.shape() == Shape{data.num_nodes()}, op,
            "needs a cluster for each of the {} nodes, got {}", data.num_nodes(),
            describe(cluster));
  const Clusters clusters = consecutive_cluster(cluster, data.batch);
  const auto pooled = [&](const Tensor& rows, Reduce how) {
    if (!rows.defined()) return rows;
    return scatter(rows, clusters.index, {.dim_size = clusters.count(), .reduce = how});
  };
  const EdgeIndex edges =
      data.edge_index.defined()
          ? data.edge_index
          : EdgeIndex(zeros({2, 0}, DType::Int64, cluster.device()), data.num_nodes());
  const WeightedEdges between = pool_edge(clusters, edges, data.edge_attr);

  Batch out;
  out.x = pooled(data.x.to_dense(), reduce);
  out.pos = pooled(data.pos, Reduce::Mean);
  out.edge_index = between.edge_index;
  out.edge_attr = between.edge_attr;
  if (data.edge_weight.defined())
    out.edge_weight = pool_edge(clusters, edges, data.edge_weight).edge_attr;
  for (const auto& [key, value] : data.attributes) {
    if (key.first == Owner::Graph) out.attributes[key] = value;
  }
  if (data.batch.defined()) out.batch = clusters.batch;
  if (!data.batch.defined() || !data.ptr.defined()) return out;
  out.ptr = freeze(index2ptr(out.batch, data.num_graphs()));
  out.edge_ptr = freeze(index2ptr(out.batch[out.edge_index.source()], data.num_graphs()));
  out.label_ptr = freeze(zeros_like(out.ptr));
  return out;
}

}  // namespace

Batch max_pool(const Tensor& cluster, const Batch& data, const Transform& transform) {
  return transform(coarsened("max_pool", Reduce::Max, cluster, data));
}

Batch avg_pool(const Tensor& cluster, const Batch& data, const Transform& transform) {
  return transform(coarsened("avg_pool", Reduce::Mean, cluster, data));
}

Data max_pool(const Tensor& cluster, const Data& data, const Transform& transform) {
  return max_pool(cluster, Batch{data}, transform);
}

Data avg_pool(const Tensor& cluster, const Data& data, const Transform& transform) {
  return avg_pool(cluster, Batch{data}, transform);
}

}  // namespace gnn
