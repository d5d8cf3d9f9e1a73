#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/indexing/put.h>
#include <gnn/layers/checks.h>
#include <gnn/models/graph_unet.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/matrix_ops.h>
#include <gnn/sparse/products.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/self_loops.h>

namespace gnn {
namespace {

// The rows and columns `kept` of (A + I)², less the diagonal. The others are never computed.
WeightedEdges within_two_hops(const WeightedEdges& graph, const Tensor& kept, DType dtype) {
  const AutocastGuard counts_outgrow_half(std::nullopt);
  const Tensor weights = graph.edge_attr.defined()
                             ? upcast(graph.edge_attr)
                             : ones({graph.edge_index.num_edges()}, dtype, kept.device());
  const WeightedEdges plain = remove_self_loops(graph.edge_index, weights);
  const WeightedEdges looped = add_self_loops(plain.edge_index, plain.edge_attr);
  const SparseMatrix a(looped.edge_index.adjacency(), looped.edge_attr);
  const SparseMatrix paths = matmul(index_select(a, 0, kept), index_select(a, 1, kept));
  return remove_self_loops(EdgeIndex(paths.pattern()), paths.values());
}

}  // namespace

GraphUNet::GraphUNet(int64_t in_channels, int64_t hidden_channels, int64_t out_channels,
                     int64_t depth, const Options& options)
    : options_(options) {
  const std::vector<double>& ratios = options.pool_ratios;
  require_positive("GraphUNet", "depth", depth);
  require(!ratios.empty() && std::ssize(ratios) <= depth, "GraphUNet",
          "needs from 1 to {} pool_ratios, got {}", depth, ratios.size());
  const auto conv = [&](const std::string& list, int64_t i, int64_t in, int64_t out) {
    return &add<GCNConv>(list + std::to_string(i), in, out, {.improved = true});
  };
  for (int64_t i = 0; i <= depth; ++i)
    down_convs.push_back(
        conv("down_convs.", i, i == 0 ? in_channels : hidden_channels, hidden_channels));
  for (int64_t i = 0; i < depth; ++i) {
    pools.push_back(
        &add<TopKPooling>("pools." + std::to_string(i), hidden_channels,
                          {.ratio = i < std::ssize(ratios) ? ratios[i] : ratios.back()}));
  }
  for (int64_t i = 0; i < depth; ++i) {
    up_convs.push_back(conv("up_convs.", i, (options.sum_res ? 1 : 2) * hidden_channels,
                            i + 1 < depth ? hidden_channels : out_channels));
  }
}

Tensor GraphUNet::forward(const Features& x, const EdgeIndex& edges, const Tensor& batch,
                          const Tensor& edge_weight) const {
  require_rows("GraphUNet", x, edges.num_nodes(), down_convs[0]->lin.in_channels());
  require_edge_weights("GraphUNet", edges, edge_weight);
  return descend(0, options_.act(down_convs[0]->forward(x, edges, edge_weight)),
                 {edges, edge_weight}, batch);
}

Tensor GraphUNet::descend(size_t depth, const Tensor& x, const WeightedEdges& graph,
                          const Tensor& batch) const {
  const EdgeIndex no_edges(zeros({2, 0}, DType::Int64, x.device()), x.size(0));
  const Pooled kept = pools[depth]->forward(x, no_edges, {}, batch);
  const WeightedEdges coarse = within_two_hops(graph, kept.perm, accumulator_of(x.dtype()));
  Tensor below =
      options_.act(down_convs[depth + 1]->forward(kept.x, coarse.edge_index, coarse.edge_attr));
  if (depth + 1 < pools.size()) below = options_.act(descend(depth + 1, below, coarse, kept.batch));

  const Tensor joined = options_.sum_res
                            ? index_add(x, 0, kept.perm, below)
                            : cat({x, scatter(below, kept.perm, {.dim_size = x.size(0)})}, 1);
  return up_convs[pools.size() - 1 - depth]->forward(joined, graph.edge_index, graph.edge_attr);
}

}  // namespace gnn
