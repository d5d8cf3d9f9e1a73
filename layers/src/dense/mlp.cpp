#include <gnn/core/guards.h>
#include <gnn/layers/mlp.h>

#include "layers/src/dense/fused_rows.h"
#include "layers/src/dense/norm_and_activation.h"
#include "layers/src/layer_checks.h"

namespace gnn {

using namespace detail;

MLP::MLP(const std::vector<int64_t>& channels, const Options& options) : options_(options) {
  GNN_CHECK(channels.size() >= 2, "MLP", "needs at least an input and an output width, got {}",
            channels.size());
  require_fraction("MLP", "dropout", options.dropout);
  for (size_t i = channels[0] == kDeferred ? 1 : 0; i < channels.size(); ++i) {
    require_positive("MLP", "each width", channels[i]);
  }
  for (size_t i = 0; i + 1 < channels.size(); ++i) {
    lins.push_back(&add<Linear>(fmt::format("lins.{}", i), channels[i], channels[i + 1],
                                {.bias = options.bias}));
  }
  for (size_t i = 0; i < lins.size() && !is_plain(i); ++i) {
    if (const FeatureLayerPtr norm = options.norm.make(channels[i + 1])) {
      norms.push_back(&adopt(fmt::format("norms.{}", i), norm));
    }
  }
}

Tensor MLP::forward_graphs(const Features& x, const Tensor& batch) const {
  if (Tensor fused = forward_in_tiles(*this, x, batch, !norms.empty()); fused.defined())
    return fused;
  const EpilogueGuard epilogues;
  Tensor h;
  for (size_t i = 0; i < lins.size(); ++i) {
    h = lins[i]->forward(i == 0 ? x : Features(h));
    if (is_plain(i)) break;
    h = norm_and_activation(std::move(h), norms.empty() ? nullptr : norms[i], options_, batch);
    h = dropout(std::move(h), options_.dropout, training());
  }
  return h;
}

Message MLP::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  Message h = x;
  for (size_t i = 0; i < lins.size(); ++i) {
    h = lins[i]->forward_edges(h);
    if (is_plain(i)) break;
    h = norm_and_activation(std::move(h), norms.empty() ? nullptr : norms[i], options_);
    h = dropout_of_message(h, options_.dropout, training());
  }
  return h;
}

bool MLP::fuses_on_rows() const {
  return is_exactly(this) && std::ranges::all_of(lins, &Linear::fuses_on_rows) &&
         std::ranges::all_of(norms, &FeatureLayer::fuses_on_rows);
}

}  // namespace gnn
