#include <gnn/core/require.h>
#include <gnn/indexing/sampling.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/global_pool.h>
#include <gnn/models/deep_graph_infomax.h>
#include <gnn/models/link_decoder.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/matmul.h>

#include <cmath>

namespace gnn::detail {

Tensor mean_summary(const Tensor& z) { return sigmoid(global_mean_pool(z).squeeze(0)); }

Features shuffled_rows(const Features& x) { return x[randperm(x.size(0), x.device())]; }

InfomaxDiscriminator::InfomaxDiscriminator(int64_t hidden_channels)
    : weight(add_parameter(
          "weight",
          uniform_init({require_positive("DeepGraphInfomax", "hidden_channels", hidden_channels),
                        hidden_channels},
                       1 / std::sqrt(hidden_channels)))) {}

Tensor InfomaxDiscriminator::discriminate(const Tensor& z, const Tensor& summary,
                                          bool sigmoid) const {
  const int64_t width = weight.shape()[0];
  require_channels("DeepGraphInfomax", z, width);
  require(
      summary.defined() && (summary.dim() == 1 || summary.dim() == 2) && summary.size(-1) == width,
      "DeepGraphInfomax", "needs a summary [{}], got {}", width, summary);
  const Tensor direction = linear(summary.to(weight.dtype()), weight);
  const Tensor logits = matmul(z, summary.dim() == 2 ? direction.t() : direction);
  return sigmoid ? gnn::sigmoid(logits) : logits;
}

Tensor InfomaxDiscriminator::loss(const Tensor& pos_z, const Tensor& neg_z,
                                  const Tensor& summary) const {
  return link_loss(discriminate(pos_z, summary, false), discriminate(neg_z, summary, false));
}

}  // namespace gnn::detail
