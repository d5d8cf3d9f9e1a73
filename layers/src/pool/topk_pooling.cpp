#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/topk_pooling.h>
#include <gnn/linalg/linalg.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>
#include <gnn/sparse/subgraph.h>

#include <algorithm>
#include <cmath>

#include "gnn/internal/ops/copy.h"
#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

using namespace detail;

// NaN ranks first, as in PyTorch, so that it shows in the result.
Tensor best_share(const Tensor& score, const Tensor& batch, double ratio) {
  const Tensor by_score = argsort(score, 0, /*descending=*/true);
  const auto [graph, by_graph] = sort(batch[by_score]);
  const Tensor first = searchsorted(graph, graph);
  const Tensor rank = arange(graph.numel(), graph.device()) - first;
  const auto share = [&] {
    // PyG rounds the product to fp32 before it rounds up.
    const Tensor size = (searchsorted(graph, graph, /*right=*/true) - first).to(DType::Float32);
    return ceil(size * static_cast<float>(ratio)).to(DType::Int64);
  };
  const auto most = static_cast<int64_t>(std::min(ratio, static_cast<double>(graph.numel())));
  return by_score[by_graph[ratio >= 1 ? rank < most : rank < share()]];
}

Tensor above(const Tensor& score, const Tensor& batch, double min_score) {
  const Tensor best = gather(scatter(score, batch, {.reduce = Reduce::Max}), batch);
  return mask_to_index((score > min_score) | ~(score < best));
}

}  // namespace

TopKPooling::TopKPooling(std::string_view op, int64_t in_channels, const Options& options)
    : weight(add_parameter("select.weight",
                           uniform_init({1, require_positive(op, "in_channels", in_channels)},
                                        1 / std::sqrt(in_channels)))),
      op_(op),
      options_(options) {
  GNN_CHECK(options.ratio > 0 && (options.ratio < 1 || options.ratio == std::floor(options.ratio)),
            op, "ratio must be a share in (0, 1) or a whole number of nodes, got {}",
            options.ratio);
  require_fraction(op, "min_score", options.min_score.value_or(0));
}

Pooled TopKPooling::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr,
                            const Tensor& batch, const Tensor& attn) const {
  const Tensor given = attn.defined() ? attn : x;
  require_rows(op_, x, edges.num_nodes(), kAnyChannels);
  const Tensor rows = scored(given.dim() == 1 ? given.unsqueeze(1) : given, edges);
  require_rows(op_, rows, edges.num_nodes(), weight.data().size(1));
  require_batch(op_, x, batch);
  const Tensor graph = batch.defined() ? batch : zeros({x.size(0)}, DType::Int64, x.device());

  const Tensor direction = upcast(weight);
  const Tensor projection = sum(rows * direction, 1);
  const Tensor score = options_.min_score
                           ? scatter_softmax(projection, graph)
                           : options_.nonlinearity(projection / linalg::norm(direction));
  const Tensor perm = options_.min_score ? above(score.detach(), graph, *options_.min_score)
                                         : best_share(score, graph, options_.ratio);

  const Tensor kept_score = score[perm];
  const Subgraph kept = subgraph(perm, edges, edge_attr, {.relabel_nodes = true});
  return {(x[perm] * (options_.multiplier * kept_score).unsqueeze(1)).to(x.dtype()),
          kept.edge_index,
          kept.edge_attr,
          graph[perm],
          perm,
          kept_score};
}

}  // namespace gnn
