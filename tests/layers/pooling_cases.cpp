// The cases of scripts/fixtures/pooling_cases.py.

#include <gnn/data/cluster_pool.h>
#include <gnn/gnn.h>
#include <gnn/layers/conv/dense_conv.h>
#include <gnn/layers/pool/dense_pool.h>
#include <gnn/layers/pool/sag_pooling.h>
#include <gnn/sparse/clusters.h>
#include <gnn/sparse/to_dense.h>

#include "tests/layers/layer_cases.h"

namespace gnn::test::pooling {
namespace {

Tensor joined(Tensors parts) {
  const DType dtype = accumulator_of(parts[0].dtype());
  for (Tensor& part : parts) part = flatten(part).to(dtype);
  return cat(parts);
}

Tensor node_numbers(In in) { return arange(in["x"].size(0), in["x"].device()); }

Tensor adjacency_of_sevens(In in, const char* values, const ToDenseAdjOptions& options = {}) {
  const Tensor batch = floor_divide(node_numbers(in), 7);
  const Tensor kept = batch[in["edges"][0]] == batch[in["edges"][1]];
  return to_dense_adj({in["edges"].t()[kept].t(), batch.numel()}, batch, in[values][kept], options);
}

struct Padded {
  explicit Padded(In in) : adj(adjacency_of_sevens(in, "weight")) {
    const Tensor batch = floor_divide(node_numbers(in), 7);
    const PaddedNodes nodes = to_dense_batch(in["x"], batch, {.fill_value = 0.5});
    x = nodes.x;
    mask = nodes.mask;
    s = to_dense_batch(in["x_0"], batch).x;
  }
  Tensor x, adj, s, mask;
};

LayerCase function_case(const std::function<Tensor(In)>& call) {
  return {std::make_shared<Module>(), call};
}

LayerCase coarsen(Batch (*of_graph)(const Tensor&, const Batch&, const Transform&),
                  decltype(&max_pool_x) of_rows) {
  return function_case([=](In in) {
    const Tensor cluster = 3 * in["batch"] + remainder(node_numbers(in), 2);
    const Data graph{
        .x = in["x"], .edge_index = in.edges(), .edge_attr = in["attr"], .pos = in["x_0"]};
    const Batch out = of_graph(cluster, {graph, in["batch"]}, {});
    const PooledRows rows = of_rows(cluster, in["x"], in["batch"], {});
    return joined({out.x, out.pos, out.edge_attr, out.edge_index.to_tensor().to(DType::Float32) / 8,
                   out.batch, rows.x, rows.batch,
                   of_rows(cluster, in["x"], in["batch"], {.size = 3}).x});
  });
}

const auto kSag = [](const SAGPooling& layer, In in) {
  const Pooled kept = layer(in["x"], in.edges(), in["attr4"], in["batch"]);
  const Tensor messages = kept.x[kept.edge_index.source()] * kept.edge_attr;
  return cat({upcast(index_add(kept.x, 0, kept.edge_index.target(), messages)),
              kept.score.unsqueeze(1), kept.batch.to(kept.score.dtype()).unsqueeze(1)},
             1);
};

CaseMap cases() {
  const auto conv = [](const auto& layer, In in) {
    const Padded p(in);
    return layer(p.x, p.adj, p.mask);
  };
  const auto diff_pool = [](In in) {
    const Padded p(in);
    const auto [x, adj, link, entropy] = dense_diff_pool(p.x, p.adj, p.s, p.mask);
    return joined({x, adj, link, entropy});
  };
  const auto mincut_pool = [](In in) {
    const Padded p(in);
    const auto [x, adj, cut, ortho] = dense_mincut_pool(p.x, p.adj, p.s, p.mask, {.temp = 0.5});
    return joined({x, adj, cut, ortho});
  };
  const auto dmon = [](const DMoNPooling& layer, In in) {
    const Padded p(in);
    const auto [s, x, adj, spectral, ortho, cluster] = layer(p.x, p.adj, p.mask);
    return joined({s, x, adj, spectral, ortho, cluster});
  };
  const auto cut_short = [](In in) {
    const auto [x, mask] =
        to_dense_batch(in["x"], in["batch"], {.max_num_nodes = 4, .batch_size = 10});
    return joined({x, mask, adjacency_of_sevens(in, "attr", {.max_num_nodes = 3})});
  };
  const auto cut = [](In in) {
    return normalized_cut({cat({in["edges"], flip(in["edges"], 0)}, 1), in["x"].size(0)},
                          cat({in["weight"], in["weight"]}));
  };
  return {
      {"sag", of<SAGPooling>(kSag, 4, TopKPoolingOptions{.ratio = 0.6})},
      {"sag_gcn",
       of<SAGPooling>(kSag, std::make_shared<GCNConv>(4, 1), TopKPoolingOptions{.min_score = 0.2})},
      {"dense_sage", of<DenseSAGEConv>(conv, 4, 3, DenseSAGEConvOptions{.normalize = true})},
      {"dense_graph", of<DenseGraphConv>(conv, 4, 3)},
      {"dense_graph_mean", of<DenseGraphConv>(conv, 4, 3, DenseGraphConvOptions{"mean", false})},
      {"dense_graph_max", of<DenseGraphConv>(conv, 4, 3, DenseGraphConvOptions{"max"})},
      {"diff_pool", function_case(diff_pool)},
      {"mincut_pool", function_case(mincut_pool)},
      {"dmon", of<DMoNPooling>(dmon, std::vector<int64_t>{4, 5}, 3)},
      {"to_dense_cut_short", function_case(cut_short)},
      {"cluster_max", coarsen(max_pool, max_pool_x)},
      {"cluster_avg", coarsen(avg_pool, avg_pool_x)},
      {"normalized_cut", function_case(cut)}};
}

[[maybe_unused]] const bool kAdded = add_family({"pooling", cases});

}  // namespace
}  // namespace gnn::test::pooling
