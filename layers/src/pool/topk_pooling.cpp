#include <gnn/indexing/gather.h>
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
#include <numeric>
#include <tuple>

#include "gnn/internal/ops/copy.h"
#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

using namespace detail;

constexpr std::string_view kTopkPoolingOp = "TopKPooling";

Tensor best_share(const Tensor& score, const Tensor& batch, double ratio) {
  const std::vector<double> scores = score.to_vector<double>();
  const std::vector<int64_t> graph = batch.to_vector<int64_t>();
  // NaN ranks first, as in PyTorch, so that it shows in the result.
  const auto rank = [&](int64_t node) {
    const bool is_number = !std::isnan(scores[node]);
    return std::tuple(graph[node], is_number, is_number ? -scores[node] : 0, node);
  };
  std::vector<int64_t> nodes(scores.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::sort(nodes, {}, rank);

  std::vector<int64_t> kept;
  for (auto first = nodes.begin(); first != nodes.end();) {
    const auto end =
        std::find_if(first, nodes.end(), [&](int64_t n) { return graph[n] != graph[*first]; });
    const auto size = static_cast<double>(end - first);
    // PyG rounds the product to fp32 before it rounds up.
    const double count =
        ratio >= 1 ? ratio : std::ceil(static_cast<float>(ratio) * static_cast<float>(size));
    kept.insert(kept.end(), first, first + static_cast<int64_t>(std::min(count, size)));
    first = end;
  }
  return tensor(kept).to(score.device());
}

Tensor above(const Tensor& score, const Tensor& batch, double min_score) {
  const Tensor best = gather(scatter(score, batch, {.reduce = Reduce::Max}), batch);
  return mask_to_index((score > min_score) | ~(score < best));
}

}  // namespace

TopKPooling::TopKPooling(int64_t in_channels, const Options& options)
    : weight(add_parameter(
          "select.weight",
          uniform_init({1, require_positive(kTopkPoolingOp, "in_channels", in_channels)},
                       1 / std::sqrt(in_channels)))),
      options_(options) {
  GNN_CHECK(options.ratio > 0 && (options.ratio < 1 || options.ratio == std::floor(options.ratio)),
            kTopkPoolingOp, "ratio must be a share in (0, 1) or a whole number of nodes, got {}",
            options.ratio);
  require_fraction(kTopkPoolingOp, "min_score", options.min_score.value_or(0));
}

Pooled TopKPooling::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr,
                            const Tensor& batch, const Tensor& attn) const {
  const Tensor given = attn.defined() ? attn : x;
  const Tensor scored = given.defined() && given.dim() == 1 ? given.unsqueeze(1) : given;
  require_rows(kTopkPoolingOp, x, edges.num_nodes(), kAnyChannels);
  require_rows(kTopkPoolingOp, scored, edges.num_nodes(), weight.data().size(1));
  require_batch(kTopkPoolingOp, x, batch);
  const Tensor graph = batch.defined() ? batch : zeros({x.size(0)}, DType::Int64, x.device());

  const Tensor direction = upcast(weight);
  const Tensor projection = sum(scored * direction, 1);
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
